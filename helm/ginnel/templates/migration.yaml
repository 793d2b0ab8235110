{{- if and (eq .Values.mode "cluster") .Values.migration.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "ginnel.metadata" (list . "migrate" (include "ginnel.partName" (list . "migrate"))) | nindent 2 }}
  annotations:
    # A rollback needs none: services accept a newer schema.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 6
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 3600
  template:
    {{- include "ginnel.pod" (list . "migrate") | nindent 4 }}
{{- end }}
