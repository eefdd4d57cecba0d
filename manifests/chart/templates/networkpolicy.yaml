{{- define "pathprobe.ownPods" -}}
matchLabels:
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
matchExpressions:
  - {key: app.kubernetes.io/name, operator: In, values: [pathprobe, pathprobe-test]}
{{- end }}

{{- define "pathprobe.agentPorts" -}}
- {protocol: TCP, port: {{ .httpPort }}}
- {protocol: TCP, port: {{ .echoPort }}}
- {protocol: UDP, port: {{ .echoPort }}}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $settings := .Values.settings }}
{{- $balancerPort := $settings.apiLoadBalancer | default "" | regexFind "^(https://)?(\\[.*\\]|[^:]+):[0-9]+/?$" | regexFind "[0-9]+/?$" | trimSuffix "/" }}
{{- $apiPorts := concat $policy.apiPorts (list ($settings.hairpinPort | default 4443) $settings.apiPort $balancerPort) | compact | toStrings | uniq }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name) | nindent 2 }}
spec:
  # Never the host agents: some engines would apply the policy to the node's address, and so firewall the node.
  podSelector:
    {{- include "pathprobe.ownPods" . | nindent 4 }}
      - {key: app.kubernetes.io/component, operator: In, values: [pod, test]}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        {{- include "pathprobe.agentPorts" $settings | nindent 8 }}
      {{- with $policy.from }}
      from:
        - podSelector:
            {{- include "pathprobe.ownPods" $ | nindent 12 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
  # By port alone: nodes and API servers have addresses that no selector matches.
  egress:
    - ports:
        {{- include "pathprobe.agentPorts" $settings | nindent 8 }}
        # The kubelet, to tell a firewall from a dead node.
        - {protocol: TCP, port: 10250}
        {{- range $apiPorts }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
        {{- range $policy.dnsPorts }}
        - {protocol: UDP, port: {{ . }}}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
