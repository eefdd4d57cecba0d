# A whole prometheus.yml, for a Prometheus in the cluster that may list and watch pods.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yaml

# Where your Alertmanager is:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: [alertmanager:9093]

scrape_configs:
  - job_name: pathprobe
    # Pods, not endpoints: a dual-stack pod has two endpoints, and would be counted twice.
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [pathprobe]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=pathprobe
    # With a bearer token:
    # authorization:
    #   credentials_file: /etc/prometheus/pathprobe/token
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: http
        action: keep
      - source_labels: [__meta_kubernetes_pod_phase]
        regex: Succeeded|Failed
        action: drop
      # The alert rules read these from `up`, which carries none of the agent's own labels.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        target_label: component
