# For GKE Autopilot: helm install ... --values manifests/chart/values-autopilot.yaml

# Autopilot allows no host network.
host:
  enabled: false

# So that the pods meet `restricted`. Autopilot itself allows the three capabilities that ICMP needs.
settings:
  icmp: false

# It allows node affinity only on its own list of keys, and has no virtual nodes to avoid.
# This replaces the default terms. A null would remove them too, but then `helm upgrade --reuse-values` fails.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/os, operator: In, values: [linux]}

# Where pods cannot burst, the requests become the limits. So ask for all the memory, and for enough CPU that
# the agent does not measure its own throttling.
resources:
  requests:
    cpu: 100m
    memory: 160Mi
  limits:
    memory: 160Mi
