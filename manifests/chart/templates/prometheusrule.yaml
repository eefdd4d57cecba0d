{{- if .Values.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- with .Values.prometheusRule.runbookBaseUrl }}
{{- $base := trimSuffix "/" . }}
{{- range $rules.groups }}
{{- range .rules }}
{{- with .annotations }}
{{- $_ := set . "runbook_url" (printf "%s/%s" $base .runbook_url) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}
