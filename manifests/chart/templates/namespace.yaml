{{- /* These exist already and hold other workloads, whose Pod Security level is not ours to change. */}}
{{- $shared := regexMatch "^(default|openshift|(kube|openshift)-.*)$" .Release.Namespace }}
{{- if and .Values.createNamespace (not $shared) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  labels:
    {{- /* Both the host's network and NET_RAW are beyond the `baseline` level. */}}
    {{- $level := ternary "privileged" "restricted" (or .Values.host.enabled (include "pathprobe.icmp" . | empty | not)) }}
    {{- $labels := dict }}
    {{- range list "enforce" "warn" "audit" }}
    {{- $_ := set $labels (printf "pod-security.kubernetes.io/%s" .) $level }}
    {{- end }}
    {{- include "pathprobe.labels" (list . $labels) | nindent 4 }}
{{- end }}
