{{- if not (or .Values.host.enabled .Values.pod.enabled) }}
{{- fail "host.enabled and pod.enabled are both false; turn at least one of them on" }}
{{- end }}
{{- range $variant := list "host" "pod" }}
{{- if (get $.Values $variant).enabled }}
{{- $component := dict "app.kubernetes.io/component" $variant }}
{{- with $ }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "pathprobe.metadata" (list . (printf "%s-%s" .Values.name $variant) $component) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "pathprobe.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $variant }}
  minReadySeconds: {{ .Values.minReadySeconds }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- include "pathprobe.labels" (list . $component .Values.podLabels (include "pathprobe.noMeshLabels" . | fromYaml)) | nindent 8 }}
      annotations:
        {{- $annotations := dict "checksum/settings" (include "pathprobe.checksum" .) }}
        {{- if .Values.scrapeAnnotations }}
        {{- $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString .Values.settings.httpPort) "prometheus.io/path" "/metrics") }}
        {{- end }}
        {{- merge $annotations (.Values.podAnnotations | default dict) (include "pathprobe.noMeshAnnotations" . | fromYaml) | toYaml | nindent 8 }}
    spec:
      {{- if eq $variant "host" }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      # After SIGTERM the agent tells its peers for about 6 s that it is leaving.
      terminationGracePeriodSeconds: 20
      {{- with include "pathprobe.tolerations" (list . $variant) | fromYamlArray }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- include "pathprobe.podSpec" . | nindent 6 }}
      containers:
        - name: pathprobe
          {{- include "pathprobe.container" (list . $variant) | nindent 10 }}
          ports:
            - name: http
              containerPort: {{ .Values.settings.httpPort }}
            - name: echo
              containerPort: {{ .Values.settings.echoPort }}
          # Both are patient: a starved agent should not drop out of its Service, or lose its history.
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 10
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 7
{{- end }}
{{- end }}
{{- end }}
