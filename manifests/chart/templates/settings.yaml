{{- include "pathprobe.validate" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name) | nindent 2 }}
data:
  {{- include "pathprobe.files" . | nindent 2 }}
