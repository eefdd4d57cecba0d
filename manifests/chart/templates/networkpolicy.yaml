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

{{/*
The egress rule for the user's own checks. It names no port: a policy sees a Service's target port, which the chart
does not know. It names no peer: on Cilium no ipBlock matches a pod or a node. ICMP passes only a rule with no ports.
*/}}
{{- define "pathprobe.checksEgress" -}}
{{- $protocols := list }}
{{- $mustFail := list }}
{{- if or .Values.settings.services (ne (toString .Values.settings.annotations) "false") }}
{{- $protocols = append $protocols "TCP" }}
{{- end }}
{{- range .Values.settings.custom }}
{{- if ne (.variant | default "pod") "host" }}
{{- if eq .type "icmp" }}
{{- $protocols = append $protocols "ICMP" }}
{{- else if ne .type "dns" }}
{{- $protocols = append $protocols "TCP" }}
{{- else if .server }}
{{- $protocols = concat $protocols (list "TCP" "UDP") }}
{{- end }}
{{- if .mustFail }}
{{- $mustFail = append $mustFail .name }}
{{- end }}
{{- end }}
{{- end }}
{{- if not (dig "allowChecks" true .Values.networkPolicy) }}
{{- with $mustFail }}
{{- fail (printf "with networkPolicy.allowChecks=false, pathprobe's own policy could be what makes the mustFail check %s pass; set it to true" (first .)) }}
{{- end }}
{{- else if has "ICMP" $protocols -}}
- {}
{{- else if $protocols -}}
- ports:
    {{- range $protocols | uniq | sortAlpha }}
    - {protocol: {{ . }}}
    {{- end }}
{{- end }}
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
    {{- with include "pathprobe.checksEgress" . }}
    # For annotated applications, and the checks in `settings.services` and `settings.custom`.
    {{- . | nindent 4 }}
    {{- end }}
{{- end }}
