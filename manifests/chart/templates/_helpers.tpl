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

{{/* The paths that are off in both families, as JSON. `disable` is a list, or text with commas. */}}
{{- define "pathprobe.disabledPaths" -}}
{{ .Values.settings.disable | default list | join "," | lower | nospace | splitList "," | toJson }}
{{- end }}

{{/* Cluster-wide names must not collide with a release in another namespace. */}}
{{- define "pathprobe.clusterName" -}}
{{ list .Values.name .Release.Namespace | uniq | join "-" }}
{{- end }}

{{/* A value that the user sets to null is missing: hence `dig`. */}}
{{- define "pathprobe.openshift" -}}
{{- $enabled := dig "enabled" "auto" (.Values.openshift | default dict) | toString -}}
{{- $detected := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{ if or (eq $enabled "true") (and (eq $enabled "auto") $detected) }}true{{ end }}
{{- end }}

{{/* The name of the SCC that the host variant uses, if it needs one. */}}
{{- define "pathprobe.scc" -}}
{{- if and (include "pathprobe.openshift" .) .Values.host.enabled -}}
{{ (.Values.openshift).existingScc | default (printf "%s-host" (include "pathprobe.clusterName" .)) }}
{{- end -}}
{{- end }}

{{/* Only root is given NET_RAW, and OpenShift assigns another uid. */}}
{{- define "pathprobe.icmp" -}}
{{ if and .Values.settings.icmp (not (include "pathprobe.openshift" .)) }}true{{ end }}
{{- end }}

{{- define "pathprobe.settings" -}}
{{- $settings := set (deepCopy .Values.settings) "ownService" (include "pathprobe.ownService" . | empty | not) -}}
{{- $_ := set $settings "icmp" (include "pathprobe.icmp" . | empty | not) -}}
{{- /* An annotation must not pass its alert off as another cluster's. */ -}}
{{- $clusterLabel := (.Values.prometheusRule).clusterLabel | default "cluster" -}}
{{- if ne $clusterLabel "cluster" -}}
{{- $_ := set $settings "reservedLabels" (list ($settings.reservedLabels | default list | join ",") $clusterLabel | compact | join ",") -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end }}

{{- define "pathprobe.files" -}}
{{- toYaml (merge (dict "settings.yaml" (printf "version: 1\n%s\n" (include "pathprobe.settings" .))) .Values.caFiles) -}}
{{- end }}

{{/* A change of it restarts the agents. So it leaves out what they pick up as they run: these keys, and the CA files. */}}
{{- define "pathprobe.checksum" -}}
{{- $settings := include "pathprobe.settings" . | fromYaml -}}
{{- /* The packet sockets can be opened only at the start. */ -}}
{{- with regexFindAll "workloads[/a-z0-9]*" (toJson $settings.disable | lower) -1 }}{{ $_ := set $settings "capture" . }}{{ end -}}
{{- omit $settings "custom" "services" "dnsNames" "disable" "commands" "debugImage" | toYaml | sha256sum -}}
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

{{/* For a Service. Istio would send each agent's address to every sidecar, and for a headless one a listener too. */}}
{{- define "pathprobe.hiddenFromMesh" -}}
annotations:
  networking.istio.io/exportTo: "~"
{{- end }}

{{- define "pathprobe.hostTolerations" -}}
- operator: Exists
{{- end }}

{{/*
A toleration cannot leave out one key. To wait for node.cilium.io/agent-not-ready:NoExecute and its like, the pod
variant names the NoExecute taints that say what a node is for, or that it is in trouble.
*/}}
{{- define "pathprobe.podTolerations" -}}
- {operator: Exists, effect: NoSchedule}
- {operator: Exists, effect: PreferNoSchedule}
- {operator: Exists, effect: NoExecute, key: node.kubernetes.io/not-ready}
- {operator: Exists, effect: NoExecute, key: node.kubernetes.io/unreachable}
- {operator: Exists, effect: NoExecute, key: node-role.kubernetes.io/control-plane}
- {operator: Exists, effect: NoExecute, key: node-role.kubernetes.io/master}
- {operator: Exists, effect: NoExecute, key: node-role.kubernetes.io/etcd}
- {operator: Exists, effect: NoExecute, key: node-role.kubernetes.io/infra}
- {operator: Exists, effect: NoExecute, key: CriticalAddonsOnly}
{{- end }}

{{/* Takes the root and the variant. */}}
{{- define "pathprobe.tolerations" -}}
{{- $values := (first .).Values -}}
{{- $common := $values.tolerations | default list -}}
{{- if kindIs "string" $common -}}
{{- $common = include (printf "pathprobe.%sTolerations" (last .)) . | fromYamlArray -}}
{{- end -}}
{{- concat $common ((get $values (last .)).extraTolerations | default list) | default list | toYaml -}}
{{- end }}
