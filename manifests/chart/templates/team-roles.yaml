{{- if .Values.rbac.create }}
---
# For `kubectl pathprobe status` and `history`. It is a Role, so that it cannot be bound in the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "pathprobe.metadata" (list . (printf "%s-view" .Values.name)) | nindent 2 }}
rules:
  # To find the agents, and their image for a trace.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # The agents' HTTP port and no other. `pods/proxy` would open every port of every node.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: [{{ printf "%s-host:http" .Values.name | quote }}, {{ printf "%s-pod:http" .Values.name | quote }}]
    verbs: [get]
---
# For `kubectl pathprobe trace`, with a RoleBinding in the team's namespace. Whoever may add a container to a pod can do
# all that the pod can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "pathprobe.clusterName" . }}-trace
  labels:
    {{- include "pathprobe.labels" (list .) | nindent 4 }}
rules:
  # The container that measures, and its results.
  - apiGroups: [""]
    resources: [pods/ephemeralcontainers]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Whether the pod has the memory for it.
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [get]
  # A pod of a workload, the hops to the target, and the policies on the way.
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, gateways]
    verbs: [get, list]
  # Its labels, by which policies select it. With a RoleBinding, this is the team's own namespace alone.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
{{- end }}
