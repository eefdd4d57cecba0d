# Names the DaemonSets and headless Services (NAME-host, NAME-pod) and all else.
name: pathprobe

# Emit the Namespace with its Pod Security label. For `helm template` only: `helm install` needs the
# namespace to exist first. Never emitted for `default`, kube-* or openshift-*, which hold other workloads.
createNamespace: false

image:
  repository: pathprobe
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The agent's settings file: any key of docs/configuration.md, except those that the chart sets for each pod.
# A change to custom, services, dnsNames, disable, commands or debugImage reaches the running agents within about
# two minutes. Any other change restarts them. The chart itself also follows those below.
settings:
  httpPort: 9473
  echoPort: 9474
  # Both ports ignore callers outside the private ranges and the cluster. To admit more:
  # allowFrom: [203.0.113.0/24]
  # On: the container starts as root with NET_RAW, SETUID and SETGID, opens its raw sockets, and becomes
  # uid 65532 with no capability. Off: it starts as 65532, the pod variant meets `restricted`, and without
  # NET_RAW the workloads' connections are not checked.
  icmp: true
  # pathprobe's own ClusterIP Service, which tests the Service proxy. Above 500 nodes the agents tell the
  # proxies to ignore it, and may label it for that. It is off whenever the pod variant is.
  ownService: true
  # Watch the Services, Ingresses and HTTPRoutes that have the annotation pathprobe.io/probe: "true".
  annotations: true
  # annotationNamespaces: [shop, payments]
  # Write findings as Kubernetes Events. The agents get the right to do so only while this is on.
  events: true
  # Set a Node condition for a fault of that node alone. On, the agents may patch the status of Nodes.
  nodeCondition: false

# The two variants. `resources` here is merged over the common value, and `extraTolerations` are added to it.
host:
  enabled: true
  resources: {}
  extraTolerations: []
pod:
  enabled: true
  resources: {}
  # Name your own NoExecute taints here: [{key: dedicated, operator: Exists}]
  extraTolerations: []

openshift:
  # auto: if the cluster serves security.openshift.io/v1. `helm template` cannot see that, so say true there.
  # On, the platform assigns the uid and the group, the host variant gets an SCC, and ICMP is off.
  enabled: auto
  # Use this SCC, such as hostnetwork-v2, instead of creating one.
  existingScc: ""

# An existing Secret with a bearer token that guards every HTTP route but /healthz and /readyz.
token:
  secretName: ""
  key: token

# CA certificates for custom checks, by file name. They appear in /etc/pathprobe, beside the settings, so a
# check says `caFile: NAME`.
caFiles: {}

# No CPU limit: a throttled agent would measure its own delays.
resources:
  requests:
    cpu: 20m
    memory: 64Mi
  limits:
    memory: 160Mi

# A dead node's pod never becomes available, and holds one of these places for good. A percentage is rounded
# up, and 34% is the least that leaves a second place in every cluster of three nodes or more. Above a few
# hundred nodes, 10% is gentler on the API servers.
maxUnavailable: 34%
# A release that crashes soon after its start stops the rollout.
minReadySeconds: 5

# A class that may preempt evicts other pods from a full node. Use one with `preemptionPolicy: Never`.
priorityClassName: ""
# A tainted node is a likely place for trouble, so with `auto` the host variant tolerates every taint. The pod
# variant tolerates all but unknown NoExecute taints, so that it waits for a network plugin's start-up taint.
# A list replaces this for both variants.
tolerations: auto
nodeSelector:
  kubernetes.io/os: linux
# Virtual nodes have no network of their own to probe. GKE Autopilot refuses these keys: see values-autopilot.yaml.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: type, operator: NotIn, values: [virtual-kubelet]}
            - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}

# On every object.
labels: {}
podLabels: {}
podAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  create: true
  # Empty means NAME.
  name: ""
  annotations: {}
rbac:
  create: true
  # Lets the agents read Pods and NetworkPolicies in all namespaces. Without it, findings give addresses for pods, and
  # cannot tell a policy's denial from a fault, and annotated applications are not probed.
  readWorkloads: true
  # The other namespaces in which the agents may write Events. With null: all of them, for the applications. If
  # settings.annotations is off, only `default`, for Nodes, and kube-system where the DNS replicas are there and the
  # platform allows a Role. Any other Event goes on pathprobe's DaemonSet.
  eventNamespaces: null

# prometheus.io/* annotations on the pods.
scrapeAnnotations: false

# These two need the Prometheus Operator. Use `labels` to meet its selectors.
podMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  # Where your copy of the repository can be browsed. Alerts link to docs/runbook.md under it.
  runbookBaseUrl: ""
  # The label that tells clusters apart in Thanos or Mimir. The rules keep it.
  clusterLabel: cluster

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Empty means the release's namespace.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Lets the pod variant and the test pod work under a default deny. It never selects the host variant.
networkPolicy:
  enabled: false
  # Who may reach the pod agents' two ports; empty means anyone. The pod agents are always let in. It must
  # cover Prometheus and the nodes, which is harder than it looks: on Cilium no ipBlock matches a node, and on
  # a Calico overlay a node sends from its tunnel address, in the pod range. See docs/install.md.
  from: []
  # Ports as the destination sees them, after a Service's translation.
  apiPorts: [443, 6443, 8443]
  dnsPorts: [53, 1053, 5353]
  # Let the checks of annotated applications, `services` and `custom` out, by opening every port of the protocols that
  # they use. Turn it off to write narrower rules in `extraEgress`; that is refused if the pod variant has a `mustFail`
  # check.
  allowChecks: true
  extraEgress: []

# The pod of `helm test`.
test:
  wait: 2m
  # Not the agents' tolerations, with which it could be scheduled to a dead node.
  tolerations: []
