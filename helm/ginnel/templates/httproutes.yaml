{{- if .Values.httpRoute.enabled }}
{{- range (include "ginnel.routes" . | fromYaml).hosts }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "ginnel.metadata" (list $ "route" (printf "%s-%s" (include "ginnel.name" $) .id)) | nindent 2 }}
spec:
  parentRefs: {{ toJson $.Values.httpRoute.parentRefs }}
  hostnames: [{{ quote .host.name }}]
  rules:
    {{- range .paths }}
    - matches: [{path: {type: PathPrefix, value: {{ .prefix }}}}]
      backendRefs: [{name: {{ .service }}, port: 8080}]
    {{- end }}
{{- end }}
{{- end }}
