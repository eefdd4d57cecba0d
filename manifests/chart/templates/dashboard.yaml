{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{- include "pathprobe.labels" (list . .Values.dashboard.labels) | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  pathprobe.json: |
    {{- $renamed := printf "${1}%s${2}" (.Values.prometheusRule.clusterLabel | default "cluster") }}
    {{- regexReplaceAll "([({]|, )cluster([,)=])" (.Files.Get "files/dashboard.json") $renamed | trim | nindent 4 }}
{{- end }}
