{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name .Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "pathprobe.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
      {{- if .Values.token.secretName }}
      authorization:
        type: Bearer
        credentials:
          name: {{ .Values.token.secretName | quote }}
          key: {{ .Values.token.key | quote }}
      {{- end }}
      # The alert rules read these three from `up`.
      relabelings:
        - action: replace
          targetLabel: job
          replacement: pathprobe
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: component
{{- end }}
