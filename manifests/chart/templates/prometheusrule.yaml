{{- if .Values.prometheusRule.enabled }}
{{- /* The label, but neither the subject "cluster" nor the recorded series whose names begin with "cluster:". */}}
{{- $renamed := printf "${1}%s${2}" (.Values.prometheusRule.clusterLabel | default "cluster") }}
{{- $rules := regexReplaceAll "([({.])cluster([,)=! ])" (.Files.Get "files/alerts.yaml") $renamed | fromYaml }}
{{- range $rules.groups }}
{{- range .rules }}
{{- if eq (dig "labels" "namespace" "" .) "pathprobe" }}
{{- $_ := set .labels "namespace" $.Release.Namespace }}
{{- end }}
{{- end }}
{{- end }}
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
