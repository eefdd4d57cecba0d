# Written by `npm run manifests` from manifests/chart. Make changes there.
---
apiVersion: v1
kind: Namespace
metadata:
  name: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pathprobe
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pathprobe
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
data:
  settings.yaml: |
    version: 1
    annotations: true
    echoPort: 9474
    events: true
    httpPort: 9473
    icmp: true
    nodeCondition: false
    ownService: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pathprobe
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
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
  # The kubelets' word that a new pod gets no network, and why a pod agent has no address.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # An application's Events, on its own object.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
  # The Services that the API servers call.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  # To name the pods of a flow that fails, and to tell whether policies deny it, or keep the agents from a target.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  # Which Service has a ClusterIP, without a search.
  - apiGroups: [networking.k8s.io]
    resources: [ipaddresses]
    verbs: [get]
  # The labels by which policies select namespaces, and whether a failing webhook selects any.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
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
  # To name the network plugin that does not tolerate a node's taint.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list]
---
# For `kubectl pathprobe trace`, with a RoleBinding in the team's namespace. Whoever may add a container to a pod can do
# all that the pod can.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pathprobe-trace
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pathprobe
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pathprobe
subjects:
  - kind: ServiceAccount
    name: pathprobe
    namespace: "pathprobe"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pathprobe-own-eviction
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pathprobe
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
rules:
  # To see a pod agent that never got an address, and so is in no EndpointSlice.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # To name a policy that blocks the pod agent.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  # One byte of an agent's log shows that the API server reaches that node's kubelet.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To label its own Service for the proxies to ignore in a large cluster. This cannot change the Service's spec.
  - apiGroups: [""]
    resources: [services/status]
    resourceNames: ["pathprobe"]
    verbs: [patch]
  # A finding's start and end, on the DaemonSet.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pathprobe-events-default
  namespace: "default"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
rules:
  # The start and end of a finding about a Node or a DNS replica.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pathprobe-events-kube-system
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
rules:
  # The start and end of a finding about a Node or a DNS replica.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, update]
---
# For `kubectl pathprobe status` and `history`. It is a Role, so that it cannot be bound in the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pathprobe-view
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
rules:
  # To find the agents, and their image for a trace.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # The agents' HTTP port and no other. `pods/proxy` would open every port of every node.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["pathprobe-host:http", "pathprobe-pod:http"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pathprobe-own-eviction
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pathprobe-own-eviction
subjects:
  - kind: ServiceAccount
    name: pathprobe
    namespace: "pathprobe"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pathprobe
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pathprobe
subjects:
  - kind: ServiceAccount
    name: pathprobe
    namespace: "pathprobe"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pathprobe-events-default
  namespace: "default"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pathprobe-events-default
subjects:
  - kind: ServiceAccount
    name: pathprobe
    namespace: "pathprobe"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pathprobe-events-kube-system
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pathprobe-events-kube-system
subjects:
  - kind: ServiceAccount
    name: pathprobe
    namespace: "pathprobe"
---
# The agents find each other in this Service's EndpointSlices. It is headless and names no proxy that exists, so
# Service proxies ignore it.
apiVersion: v1
kind: Service
metadata:
  name: pathprobe-host
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/component: host
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
    service.kubernetes.io/service-proxy-name: none
  annotations:
    networking.istio.io/exportTo: "~"
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  selector:
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/instance: "pathprobe"
    app.kubernetes.io/component: host
  ports:
    - name: http
      port: 9473
    - name: echo
      port: 9474
---
# The agents find each other in this Service's EndpointSlices. It is headless and names no proxy that exists, so
# Service proxies ignore it.
apiVersion: v1
kind: Service
metadata:
  name: pathprobe-pod
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/component: pod
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
    service.kubernetes.io/service-proxy-name: none
  annotations:
    networking.istio.io/exportTo: "~"
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  selector:
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/instance: "pathprobe"
    app.kubernetes.io/component: pod
  ports:
    - name: http
      port: 9473
    - name: echo
      port: 9474
---
# Leads each node to its own pod agent, which tests the Service proxy and the pod's hairpin. Above 500 nodes
# the agents label it for the proxies to ignore.
apiVersion: v1
kind: Service
metadata:
  name: pathprobe
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
  annotations:
    networking.istio.io/exportTo: "~"
spec:
  ipFamilyPolicy: PreferDualStack
  internalTrafficPolicy: Local
  selector:
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/instance: "pathprobe"
    app.kubernetes.io/component: pod
  ports:
    - name: echo
      port: 9474
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pathprobe-host
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/component: host
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pathprobe
      app.kubernetes.io/instance: "pathprobe"
      app.kubernetes.io/component: host
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 34%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: host
        app.kubernetes.io/instance: pathprobe
        app.kubernetes.io/name: pathprobe
        app.kubernetes.io/version: 0.3.0
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        sidecar.istio.io/inject: "false"
      annotations:
        checksum/settings: 584e93d4e922fd2fc4f5a965fe1ea8c4717f66f97dcc4778295428ceca8afc30
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # After SIGTERM the agent tells its peers for about 6 s that it is leaving.
      terminationGracePeriodSeconds: 20
      tolerations:
        - operator: Exists
      serviceAccountName: pathprobe
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: false
        runAsUser: 0
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
      volumes:
        - name: settings
          configMap:
            name: pathprobe
      containers:
        - name: pathprobe
          image: "pathprobe:0.3.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: PATHPROBE_CONFIG
              value: /etc/pathprobe/settings.yaml
            - name: PATHPROBE_VARIANT
              value: host
            - name: PATHPROBE_NAME
              value: "pathprobe"
            - name: PATHPROBE_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: PATHPROBE_NODE_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIPs
            - name: PATHPROBE_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: PATHPROBE_POD_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIPs
            - name: PATHPROBE_POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: PATHPROBE_RUN_AS
              value: "65532:65532"
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Only to open the ICMP sockets and become uid 65532, which clears all three.
              add: [NET_RAW, SETUID, SETGID]
          resources:
            limits:
              memory: 160Mi
            requests:
              cpu: 20m
              memory: 64Mi
          volumeMounts:
            - name: settings
              mountPath: /etc/pathprobe
              readOnly: true
          ports:
            - name: http
              containerPort: 9473
            - name: echo
              containerPort: 9474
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pathprobe-pod
  namespace: "pathprobe"
  labels:
    app.kubernetes.io/component: pod
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pathprobe
      app.kubernetes.io/instance: "pathprobe"
      app.kubernetes.io/component: pod
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 34%
  template:
    metadata:
      labels:
        app.kubernetes.io/component: pod
        app.kubernetes.io/instance: pathprobe
        app.kubernetes.io/name: pathprobe
        app.kubernetes.io/version: 0.3.0
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        sidecar.istio.io/inject: "false"
      annotations:
        checksum/settings: 584e93d4e922fd2fc4f5a965fe1ea8c4717f66f97dcc4778295428ceca8afc30
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
    spec:
      # After SIGTERM the agent tells its peers for about 6 s that it is leaving.
      terminationGracePeriodSeconds: 20
      tolerations:
        - effect: NoSchedule
          operator: Exists
        - effect: PreferNoSchedule
          operator: Exists
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
        - effect: NoExecute
          key: node-role.kubernetes.io/control-plane
          operator: Exists
        - effect: NoExecute
          key: node-role.kubernetes.io/master
          operator: Exists
        - effect: NoExecute
          key: node-role.kubernetes.io/etcd
          operator: Exists
        - effect: NoExecute
          key: node-role.kubernetes.io/infra
          operator: Exists
        - effect: NoExecute
          key: CriticalAddonsOnly
          operator: Exists
      serviceAccountName: pathprobe
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: false
        runAsUser: 0
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
      volumes:
        - name: settings
          configMap:
            name: pathprobe
      containers:
        - name: pathprobe
          image: "pathprobe:0.3.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: PATHPROBE_CONFIG
              value: /etc/pathprobe/settings.yaml
            - name: PATHPROBE_VARIANT
              value: pod
            - name: PATHPROBE_NAME
              value: "pathprobe"
            - name: PATHPROBE_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: PATHPROBE_NODE_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIPs
            - name: PATHPROBE_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: PATHPROBE_POD_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIPs
            - name: PATHPROBE_POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: PATHPROBE_RUN_AS
              value: "65532:65532"
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Only to open the ICMP sockets and become uid 65532, which clears all three.
              add: [NET_RAW, SETUID, SETGID]
          resources:
            limits:
              memory: 160Mi
            requests:
              cpu: 20m
              memory: 64Mi
          volumeMounts:
            - name: settings
              mountPath: /etc/pathprobe
              readOnly: true
          ports:
            - name: http
              containerPort: 9473
            - name: echo
              containerPort: 9474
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
---
# A pod agent that started before the network plugin was ready evicts itself. It may evict no other pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pathprobe-own-eviction
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "pathprobe"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods/eviction]
  matchConditions:
    - name: by-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:pathprobe:pathprobe'
  validations:
    - expression: request.name in request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([])
      message: a pathprobe agent may evict only itself
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pathprobe-own-eviction
  labels:
    app.kubernetes.io/instance: pathprobe
    app.kubernetes.io/name: pathprobe
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: pathprobe-own-eviction
  validationActions: [Deny]
