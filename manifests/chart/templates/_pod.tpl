{{/* What the agents and the test pod share. */}}

{{- define "pathprobe.podSpec" -}}
{{- $icmp := include "pathprobe.icmp" . | empty | not -}}
serviceAccountName: {{ include "pathprobe.serviceAccount" . }}
automountServiceAccountToken: true
enableServiceLinks: false
securityContext:
  runAsNonRoot: {{ not $icmp }}
  {{- if not (include "pathprobe.openshift" .) }}
  runAsUser: {{ ternary 0 65532 $icmp }}
  runAsGroup: 65532
  fsGroup: 65532
  {{- end }}
  seccompProfile:
    type: RuntimeDefault
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
volumes:
  - name: settings
    configMap:
      name: {{ .Values.name }}
  {{- if .Values.token.secretName }}
  - name: token
    secret:
      secretName: {{ .Values.token.secretName | quote }}
      defaultMode: 288 # 0440
      items:
        - key: {{ .Values.token.key | quote }}
          path: token
  {{- end }}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes the root and the variant. */}}
{{- define "pathprobe.container" -}}
{{- $variant := last . -}}
{{- with first . -}}
{{- $image := .Values.image -}}
image: "{{ $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
env:
  - name: PATHPROBE_CONFIG
    value: /etc/pathprobe/settings.yaml
  - name: PATHPROBE_VARIANT
    value: {{ $variant }}
  - name: PATHPROBE_NAME
    value: {{ .Values.name | quote }}
  {{- /* Older API servers refuse status.hostIPs. */}}
  {{- $nodeIps := ternary "status.hostIPs" "status.hostIP" (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
  {{- range $name, $field := dict "NODE_NAME" "spec.nodeName" "NODE_IPS" $nodeIps "POD_IPS" "status.podIPs" "POD_NAME" "metadata.name" "NAMESPACE" "metadata.namespace" }}
  - name: PATHPROBE_{{ $name }}
    valueFrom:
      fieldRef:
        fieldPath: {{ $field }}
  {{- end }}
  {{- if include "pathprobe.icmp" . }}
  - name: PATHPROBE_RUN_AS
    value: "65532:65532"
  {{- end }}
  {{- if .Values.token.secretName }}
  - name: PATHPROBE_TOKEN_FILE
    value: /var/run/secrets/pathprobe/token
  {{- end }}
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    {{- if include "pathprobe.icmp" . }}
    # Only to open the ICMP sockets and become uid 65532, which clears all three.
    add: [NET_RAW, SETUID, SETGID]
    {{- end }}
resources:
  {{- mergeOverwrite (deepCopy (.Values.resources | default dict)) ((get .Values $variant).resources | default dict) | toYaml | nindent 2 }}
volumeMounts:
  - name: settings
    mountPath: /etc/pathprobe
    readOnly: true
  {{- if .Values.token.secretName }}
  - name: token
    mountPath: /var/run/secrets/pathprobe
    readOnly: true
  {{- end }}
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
