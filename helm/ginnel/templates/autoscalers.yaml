{{- if eq .Values.mode "cluster" }}
{{- range $part, $service := .Values.services }}
{{- if $service.maxReplicas }}
{{- $name := include "ginnel.partName" (list $ $part) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "ginnel.metadata" (list $ $part $name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ max $service.replicas 1 }}
  maxReplicas: {{ $service.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $service.cpuPercent }}}
    {{- with $service.requestsPerSecond }}
    - type: Pods
      pods:
        metric: {name: ginnel_{{ ternary "redirect" "http" (eq $part "redirect") }}_requests_per_second}
        target: {type: AverageValue, averageValue: {{ int . | quote }}}
    {{- end }}
    {{- with $service.consumerLag }}
    - type: External
      external:
        metric:
          name: ginnel_kafka_consumer_lag
          selector:
            matchLabels: {service: {{ $name }}}
        target: {type: AverageValue, averageValue: {{ int . | quote }}}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
