{{- if eq .Values.mode "cluster" }}
{{- range $part, $service := .Values.services }}
{{- $name := include "ginnel.partName" (list $ $part) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ginnel.metadata" (list $ $part $name) | nindent 2 }}
spec:
  {{- if not $service.maxReplicas }}
  replicas: {{ $service.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "ginnel.selector" (list $ $part) | nindent 6 }}
  template:
    {{- include "ginnel.pod" (list $ $part) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ginnel.metadata" (list $ $part $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ginnel.selector" (list $ $part) | nindent 6 }}
{{- end }}
{{- end }}
