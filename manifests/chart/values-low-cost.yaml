# For clusters where cost matters most: helm install ... --values manifests/chart/values-low-cost.yaml
# It probes fewer peers, and less often, so faults take longer to name. docs/performance.md has the figures.

settings:
  interval: 25s
  # As many probes in each ratio as at the defaults.
  window: 5m
  peers: 4
  bulkBudget: 1

resources:
  requests:
    cpu: 10m
