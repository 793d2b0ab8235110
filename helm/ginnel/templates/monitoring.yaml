{{- $name := include "ginnel.name" . }}{{ $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ginnel.metadata" (list . "monitoring" $name) | nindent 2 }}
    {{- with $monitoring.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "ginnel.release" . | nindent 6 }}
  endpoints:
    - port: admin
      interval: {{ $monitoring.serviceMonitor.interval }}
      # The dashboards and the alerts group by this label.
      relabelings: [{action: replace, targetLabel: ginnel_region, replacement: {{ quote .Values.region }}}]
{{- end }}
{{- if $monitoring.rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ginnel.metadata" (list . "monitoring" $name) | nindent 2 }}
    {{- with $monitoring.rules.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- $own := printf "namespace=%q,ginnel_region=%q" .Release.Namespace .Values.region }}
  {{- .Files.Get "alerts.yaml" | replace `ginnel_region!=""` $own | replace "docs/reference/alerts.md" $monitoring.rules.runbook | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ginnel.metadata" (list . "monitoring" (printf "%s-dashboards" $name)) | nindent 2 }}
    {{- with $monitoring.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
