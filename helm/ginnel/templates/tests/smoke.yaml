apiVersion: v1
kind: Pod
metadata:
  name: {{ include "ginnel.name" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "ginnel.labels" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "ginnel.podBase" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{ include "ginnel.containerBase" (list . (dict "cpu" "50m" "memoryMiB" 64)) | indent 6 | trim }}
      args: [smoke, --via, "http://{{ include "ginnel.partName" (list . "redirect") }}:8080"]
      env:
        - name: GINNEL_SERVER
          value: http://{{ include "ginnel.partName" (list . "shortener") }}:8080
        - name: GINNEL_API_KEY
          valueFrom: {secretKeyRef: {name: {{ include "ginnel.secret" . }}, key: GINNEL_ADMIN_KEY, optional: true}}
