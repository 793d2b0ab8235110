{{/* It leaves room for a service's name and a StatefulSet's suffixes. */}}
{{- define "ginnel.name" -}}
{{- ternary .Release.Name (printf "%s-ginnel" .Release.Name) (contains "ginnel" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- define "ginnel.secret" -}}
{{- .Values.existingSecret | default (include "ginnel.name" .) -}}
{{- end -}}

{{/* The parts that serve, with spaces between. The helpers that take a list take (list $ PART). */}}
{{- define "ginnel.parts" -}}
{{- ternary "shortener redirect keygen expiration analytics" "server" (eq .Values.mode "cluster") -}}
{{- end -}}

{{/* The name of a part's workload and Service. Embedded, one pod is every part. */}}
{{- define "ginnel.partName" -}}
{{- $root := first . -}}
{{- include "ginnel.name" $root }}{{ if eq $root.Values.mode "cluster" }}-{{ last . }}{{ end -}}
{{- end -}}

{{- define "ginnel.isPublic" -}}
{{- if has . (list "server" "shortener" "redirect") }}yes{{ end -}}
{{- end -}}

{{- define "ginnel.release" -}}
app.kubernetes.io/name: ginnel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "ginnel.selector" -}}
{{ include "ginnel.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "ginnel.labels" -}}
{{- $root := first . -}}
{{ include "ginnel.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end -}}

{{/* Takes (list $ PART NAME). */}}
{{- define "ginnel.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "ginnel.labels" (initial .) | nindent 2 }}
{{- end -}}

{{/* A host's base URL. Takes (list $ HOST). */}}
{{- define "ginnel.url" -}}
{{- $values := (first .).Values -}}
{{- $secure := or (last .).tls $values.ingress.tlsUpstream (not $values.ingress.enabled) -}}
http{{ if $secure }}s{{ end }}://{{ (last .).name }}
{{- end -}}

{{/* Each public host with its paths, longest first, as YAML under "hosts". */}}
{{- define "ginnel.routes" -}}
{{- $shortener := include "ginnel.partName" (list . "shortener") -}}
hosts:
{{- range $i, $host := prepend .Values.hosts.moreRedirects .Values.hosts.redirect }}
  - id: redirect{{ if $i }}-{{ $i }}{{ end }}
    host: {{ toJson $host }}
    paths:
      {{- if eq $.Values.mode "cluster" }}
      - {prefix: /-/report, service: {{ $shortener }}}
      - {prefix: /-/static, service: {{ $shortener }}}
      {{- end }}
      - {prefix: /, service: {{ include "ginnel.partName" (list $ "redirect") }}}
{{- end }}
{{- if .Values.hosts.api.name }}
  - id: api
    host: {{ toJson .Values.hosts.api }}
    paths:
      - {prefix: /, service: {{ $shortener }}}
{{- end }}
{{- end -}}
