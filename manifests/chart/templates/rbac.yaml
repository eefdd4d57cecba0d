{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "pathprobe.metadata" (list . (include "pathprobe.serviceAccount" .)) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $clusterName := include "pathprobe.clusterName" . }}
{{- $writesEvents := ne (toString .Values.settings.events) "false" }}
{{- $annotations := ne (toString .Values.settings.annotations) "false" }}
{{- $disabled := include "pathprobe.disabledPaths" . | fromJsonArray }}
{{- $listsAllEvents := or $annotations (not (has "new_pods" $disabled)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName }}
  labels:
    {{- include "pathprobe.labels" (list .) | nindent 4 }}
rules:
  # Control-plane nodes, and the conditions and taints of its own node and of one that fails.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # The other agents, the API servers and the DNS replicas.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  # The ClusterIPs to probe, the DNS Service, which is found by its address, and new Services, which DNS must know.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch]
  {{- if $listsAllEvents }}
  # The kubelets' word that a new pod gets no network, and why a pod agent has no address.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  {{- end }}
  {{- if and $writesEvents $annotations (not (kindIs "slice" .Values.rbac.eventNamespaces)) }}
  # An application's Events, on its own object.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
  {{- end }}
  {{- if .Values.settings.nodeCondition }}
  # The condition on its own Node. RBAC cannot limit this to one node.
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  {{- end }}
  {{- if not (has "webhook" $disabled) }}
  # The Services that the API servers call.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  {{- end }}
  {{- if not (has "aggregated_api" $disabled) }}
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  {{- end }}
  {{- if ne (toString .Values.rbac.readWorkloads) "false" }}
  # To name the pods of a flow that fails, and to tell whether policies deny it, or keep the agents from a target.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  {{- end }}
  {{- if not (has "workloads" $disabled) }}
  # Which Service has a ClusterIP, without a search.
  - apiGroups: [networking.k8s.io]
    resources: [ipaddresses]
    verbs: [get]
  {{- end }}
  # The labels by which policies select namespaces, and whether a failing webhook selects any.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get{{ if or $annotations (not (has "webhook" $disabled)) }}, list{{ end }}]
  {{- if $annotations }}
  # What teams have annotated, their Namespaces' defaults, and the way in.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get]
  {{- end }}
  # To name the network plugin that does not tolerate a node's taint.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterName }}
  labels:
    {{- include "pathprobe.labels" (list .) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $clusterName }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pathprobe.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name) | nindent 2 }}
rules:
  # To see a pod agent that never got an address, and so is in no EndpointSlice.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # To name a policy that blocks the pod agent.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  {{- if not $listsAllEvents }}
  # Why a pod agent has no address, and which incidents are open.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  {{- end }}
  {{- if not (has "kubelet" $disabled) }}
  # One byte of an agent's log shows that the API server reaches that node's kubelet.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  {{- end }}
  {{- if include "pathprobe.ownService" . }}
  # To label its own Service for the proxies to ignore in a large cluster. This cannot change the Service's spec.
  - apiGroups: [""]
    resources: [services/status]
    resourceNames: [{{ .Values.name | quote }}]
    verbs: [patch]
  {{- end }}
  {{- if $writesEvents }}
  # A finding's start and end, on the DaemonSet.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
  {{- end }}
  {{- if .Values.settings.nodeCondition }}
  # The Lease that lets only one node have the condition. The agents make it, since Argo CD does not apply Leases.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ printf "%s-node-condition" .Values.name | quote }}]
    verbs: [get, create, update]
  {{- end }}
  {{- with include "pathprobe.scc" . }}
  # To run the host variant on the node's network.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [{{ . | quote }}]
    verbs: [use]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "pathprobe.metadata" (list . .Values.name) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Values.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pathprobe.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- /* A Node's Events must be in `default`, and a DNS replica's in its own namespace. Autopilot and managed OpenShift
refuse a Role there, and another namespace may not exist yet, so the install must not depend on those. */}}
{{- $isManaged := or (include "pathprobe.openshift" .) (.Capabilities.APIVersions.Has "auto.gke.io/v1") (not .Values.host.enabled) }}
{{- $namespaces := list "default" }}
{{- if and (not $isManaged) (eq (.Values.settings.dnsNamespace | default "kube-system") "kube-system") }}
{{- $namespaces = append $namespaces "kube-system" }}
{{- end }}
{{- if kindIs "slice" .Values.rbac.eventNamespaces }}
{{- $namespaces = .Values.rbac.eventNamespaces }}
{{- end }}
{{- range $namespace := without (uniq $namespaces) .Release.Namespace }}
{{- if $writesEvents }}
{{- $name := printf "%s-events-%s" $clusterName $namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "pathprobe.labels" (list $) | nindent 4 }}
rules:
  # The start and end of a finding about a Node or a DNS replica.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, {{ if not $listsAllEvents }}list, {{ end }}create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "pathprobe.labels" (list $) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pathprobe.serviceAccount" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
