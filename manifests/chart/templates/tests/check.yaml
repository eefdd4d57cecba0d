apiVersion: v1
kind: Pod
metadata:
  name: {{ .Values.name }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- /* Under another name, so that no Service, DaemonSet or PodMonitor takes it for an agent. */}}
    {{- $labels := include "pathprobe.labels" (list . (dict "app.kubernetes.io/component" "test") .Values.podLabels (include "pathprobe.noMeshLabels" . | fromYaml)) | fromYaml }}
    {{- set $labels "app.kubernetes.io/name" "pathprobe-test" | toYaml | nindent 4 }}
  annotations:
    helm.sh/hook: test
    # The pod stays after a run, for `helm test --logs`.
    helm.sh/hook-delete-policy: before-hook-creation
    {{- include "pathprobe.noMeshAnnotations" . | nindent 4 }}
spec:
  restartPolicy: Never
  {{- with .Values.test.tolerations }}
  tolerations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- include "pathprobe.podSpec" . | nindent 2 }}
  containers:
    - name: check
      args: [check, --wait, {{ .Values.test.wait | quote }}]
      {{- include "pathprobe.container" (list . "pod") | nindent 6 }}
