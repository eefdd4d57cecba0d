{{- define "pathprobe.selector" -}}
app.kubernetes.io/name: pathprobe
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root and, optionally, more labels. */}}
{{- define "pathprobe.labels" -}}
{{- $root := first . -}}
{{- $labels := include "pathprobe.selector" $root | fromYaml -}}
{{- range concat (rest .) (list $root.Values.labels (dict "app.kubernetes.io/version" $root.Chart.AppVersion)) -}}
{{- $labels = merge $labels (. | default dict) -}}
{{- end -}}
{{- toYaml $labels -}}
{{- end }}

{{/* Takes the root, the name and, optionally, more labels. */}}
{{- define "pathprobe.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "pathprobe.labels" (prepend (rest (rest .)) (first .)) | nindent 2 }}
{{- end }}

{{- define "pathprobe.serviceAccount" -}}
{{ .Values.serviceAccount.name | default .Values.name }}
{{- end }}

{{- define "pathprobe.ownService" -}}
{{ if and .Values.settings.ownService .Values.pod.enabled }}true{{ end }}
{{- end }}

{{- define "pathprobe.files" -}}
{{- $settings := set (deepCopy .Values.settings) "ownService" (include "pathprobe.ownService" . | empty | not) -}}
{{- toYaml (merge (dict "settings.yaml" (printf "version: 1\n%s\n" (toYaml $settings))) .Values.caFiles) -}}
{{- end }}

{{/* A mesh's proxy accepts every connect, so each probe would pass. */}}
{{- define "pathprobe.noMeshLabels" -}}
sidecar.istio.io/inject: "false"
istio.io/dataplane-mode: none
kuma.io/sidecar-injection: disabled
{{- end }}

{{- define "pathprobe.noMeshAnnotations" -}}
linkerd.io/inject: disabled
consul.hashicorp.com/connect-inject: "false"
{{- end }}
