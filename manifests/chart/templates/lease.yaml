{{- if .Values.settings.nodeCondition }}
# Names the one node that may have the Node condition. It is made here, since RBAC cannot limit a create to one name.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "pathprobe.metadata" (list . (printf "%s-node-condition" .Values.name)) | nindent 2 }}
{{- end }}
