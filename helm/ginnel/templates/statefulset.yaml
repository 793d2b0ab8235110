{{- if eq .Values.mode "embedded" }}
{{- $name := include "ginnel.name" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "ginnel.metadata" (list . "server" $name) | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels:
      {{- include "ginnel.selector" (list . "server") | nindent 6 }}
  template:
    {{- include "ginnel.pod" (list . "server") | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.embedded.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.embedded.storage.size }}}
{{- end }}
