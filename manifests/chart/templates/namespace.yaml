{{- if .Values.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  labels:
    {{- /* Both the host's network and NET_RAW are beyond the `baseline` level. */}}
    {{- $level := ternary "privileged" "restricted" (or .Values.host.enabled .Values.settings.icmp) }}
    {{- $labels := dict }}
    {{- range list "enforce" "warn" "audit" }}
    {{- $_ := set $labels (printf "pod-security.kubernetes.io/%s" .) $level }}
    {{- end }}
    {{- include "pathprobe.labels" (list . $labels) | nindent 4 }}
{{- end }}
