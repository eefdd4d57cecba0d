rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 30s

tests:
  - name: a long incident that hides the pod agents is one alert, through to well after the fix
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="cluster", severity="critical", source_node="w1", variant="host"}', values: 1x40 stale}
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="cluster", severity="critical", source_node="w2", variant="host"}', values: 1x40 stale}
      - {series: 'pathprobe_probes_total{source_node="w2", variant="host", path="pod"}', values: 0+10x80}
      - {series: 'pathprobe_probes_failed_total{source_node="w2", variant="host", path="pod"}', values: 0+10x40 400x39}
      - {series: 'pathprobe_inventory_stale{source_node="w1", variant="host"}', values: 1x44 0x35}
      - {series: 'up{job="pathprobe", instance="a", node="w1", component="pod"}', values: 0x42 1x37}
      - {series: 'pathprobe_build_info{source_node="w1", variant="host"}', values: 1x80}
      - {series: 'pathprobe_build_info{source_node="w2", variant="host"}', values: 1x80}
      - {series: 'pathprobe_build_info{source_node="w1", variant="pod"}', values: _x43 1x37}
      - {series: 'pathprobe_build_info{source_node="w2", variant="pod"}', values: _x50 1x30}
    promql_expr_test:
      - expr: group by (alertname) (count_over_time(ALERTS{alertstate="firing"}[40m]))
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="PathprobeFinding"}', value: 1}

  - name: a path that is not checked silences no other alert
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="path_not_checked", subject="cluster", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="path_not_checked", subject="w1", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="path_not_checked", subject="w2", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_not_checked{source_node="w1", variant="host", path="node_ip", protocol="udp", family="ipv4"}', values: 1x40}
      - &sent {series: 'pathprobe_probes_total{source_node="w1", variant="host", path="node_ip", family="ipv4"}', values: 0+10x40}
      - &failed {series: 'pathprobe_probes_failed_total{source_node="w1", variant="host", path="node_ip", family="ipv4"}', values: 0+5x40}
      - &down {series: 'up{job="pathprobe", instance="a", node="w2", component="host"}', values: 0x40}
      - &hostAgent {series: 'pathprobe_build_info{source_node="w1", variant="host"}', values: 1x40}
      - &podAgent {series: 'pathprobe_build_info{source_node="w2", variant="pod"}', values: 1x40}
      - &stale {series: 'pathprobe_inventory_stale{source_node="w1", variant="host"}', values: 1x40}
      - &expiry {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{source_node="w1"}', values: 173760x40}
    promql_expr_test: &allFire
      - expr: group by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="PathprobeWarning"}', value: 1}
          - {labels: '{alertname="PathprobeLowSuccessRatio"}', value: 1}
          - {labels: '{alertname="PathprobeAgentDown"}', value: 1}
          - {labels: '{alertname="PathprobeVariantMissing"}', value: 1}
          - {labels: '{alertname="PathprobeInventoryStale"}', value: 1}
          - {labels: '{alertname="PathprobeApiCertificateExpiring"}', value: 1}

  - name: nor does a policy that blocks the pod agent
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="agent_blocked_by_policy", subject="cluster", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="agent_blocked_by_policy", subject="w1", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="agent_blocked_by_policy", subject="w2", severity="warning", source_node="w1"}', values: 1x40}
      - *sent
      - *failed
      - *down
      - *hostAgent
      - *podAgent
      - *stale
      - *expiry
    promql_expr_test: *allFire

  - name: nor does any other warning
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="node_unreachable", subject="w2", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="agent_unresponsive", subject="w1", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="port_filtered", subject="cluster", severity="warning", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="api_certificate_invalid", subject="cp1", severity="warning", source_node="w1"}', values: 1x40}
      - *sent
      - *failed
      - *down
      - *hostAgent
      - *podAgent
      - *stale
      - *expiry
    promql_expr_test: *allFire

  - name: a finding covers the paths that its cause can break, on the nodes that report it
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="db", severity="critical", source_node="w1"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="custom"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="custom"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="dns"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="dns"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w2", variant="pod", path="custom"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w2", variant="pod", path="custom"}', values: 0+5x40}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", source_node="w3"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w3", variant="pod", path="dns"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w3", variant="pod", path="dns"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w3", variant="pod", path="node_ip"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w3", variant="pod", path="node_ip"}', values: 0+5x40}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w4", severity="critical", source_node="w4"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w4", variant="pod", path="api_endpoint"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w4", variant="pod", path="api_endpoint"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w4", variant="host", path="pod"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w4", variant="host", path="pod"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w4", variant="host", path="api_endpoint"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w4", variant="host", path="api_endpoint"}', values: 0+5x40}
      - {series: 'pathprobe_finding{cause="kubelet_unreachable", subject="w1", severity="critical", source_node="w5"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w5", variant="host", path="kubelet"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w5", variant="host", path="kubelet"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w5", variant="host", path="webhook"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w5", variant="host", path="webhook"}', values: 0+5x40}
      - {series: 'pathprobe_finding{cause="node_unreachable", subject="w9", severity="critical", source_node="w6"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w6", variant="host", path="node_ip"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w6", variant="host", path="node_ip"}', values: 0+5x40}
      - {series: 'pathprobe_probes_total{source_node="w6", variant="host", path="dns"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w6", variant="host", path="dns"}', values: 0+5x40}
      - {series: 'pathprobe_finding{cause="node_unreachable", subject="w7", severity="critical", source_node="w7"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w7", variant="host", path="dns"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w7", variant="host", path="dns"}', values: 0+5x40}
    promql_expr_test:
      - expr: group by (source_node, variant, path) (ALERTS{alertname="PathprobeLowSuccessRatio", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{source_node="w1", variant="pod", path="dns"}', value: 1}
          - {labels: '{source_node="w2", variant="pod", path="custom"}', value: 1}
          - {labels: '{source_node="w3", variant="pod", path="node_ip"}', value: 1}
          - {labels: '{source_node="w4", variant="host", path="api_endpoint"}', value: 1}
          - {labels: '{source_node="w5", variant="host", path="webhook"}', value: 1}
          - {labels: '{source_node="w6", variant="host", path="dns"}', value: 1}

  - name: only a fault on the way covers a silent agent or a stale inventory
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="node_unreachable", subject="w1", severity="critical", source_node="cp1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w2", severity="critical", source_node="cp1"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", source_node="w3"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="db", severity="critical", source_node="w3"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="api_unreachable_from_pods", subject="w4", severity="critical", source_node="w4"}', values: 1x40}
      - {series: 'up{job="pathprobe", instance="w1host", node="w1", component="host"}', values: 0x40}
      - {series: 'up{job="pathprobe", instance="w1pod", node="w1", component="pod"}', values: 0x40}
      - {series: 'up{job="pathprobe", instance="w2host", node="w2", component="host"}', values: 0x40}
      - {series: 'up{job="pathprobe", instance="w2pod", node="w2", component="pod"}', values: 0x40}
      - {series: 'up{job="pathprobe", instance="w3pod", node="w3", component="pod"}', values: 0x40}
      - {series: 'pathprobe_inventory_stale{source_node="w3"}', values: 1x40}
      - {series: 'pathprobe_inventory_stale{source_node="w4"}', values: 1x40}
    promql_expr_test:
      - expr: group by (node, component) (ALERTS{alertname="PathprobeAgentDown", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{node="w2", component="host"}', value: 1}
          - {labels: '{node="w3", component="pod"}', value: 1}
    alert_rule_test:
      - eval_time: 15m
        alertname: PathprobeInventoryStale
        exp_alerts:
          - exp_labels: {namespace: pathprobe, severity: warning}
            exp_annotations:
              summary: pathprobe works from a stale inventory on 1 node(s)
              runbook_url: docs/runbook.md#pathprobeinventorystale

  - name: one cluster's finding covers nothing in another, and a cluster that vanishes is missed
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="packet_loss", subject="cluster", severity="critical", source_node="w1", cluster="east"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="api_certificate_invalid", subject="cp1", severity="critical", source_node="w1", cluster="east"}', values: 1x40}
      - {series: 'pathprobe_probes_total{source_node="w1", variant="host", path="pod", cluster="east"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="host", path="pod", cluster="east"}', values: 0+5x40}
      - {series: 'up{job="pathprobe", instance="w2pod", node="w2", component="pod", cluster="east"}', values: 0x40}
      - {series: 'pathprobe_inventory_stale{source_node="w1", cluster="east"}', values: 1x40}
      - {series: 'pathprobe_build_info{cluster="east", source_node="w1", variant="host"}', values: 1x40}
      - {series: 'pathprobe_build_info{cluster="east", source_node="w2", variant="pod"}', values: 1x40}
      - {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{cluster="east"}', values: 173760x40}
      - {series: 'pathprobe_probes_total{source_node="w1", variant="host", path="pod", cluster="west"}', values: 0+10x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="host", path="pod", cluster="west"}', values: 0+5x40}
      - {series: 'up{job="pathprobe", instance="w2pod", node="w2", component="pod", cluster="west"}', values: 0x40}
      - {series: 'pathprobe_inventory_stale{source_node="w1", cluster="west"}', values: 1x40}
      - {series: 'pathprobe_build_info{cluster="west", source_node="w1", variant="host"}', values: 1x40}
      - {series: 'pathprobe_build_info{cluster="west", source_node="w2", variant="pod"}', values: 1x40}
      - {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{cluster="west"}', values: 173760x40}
      - {series: 'pathprobe_build_info{cluster="north", source_node="w1", variant="host"}', values: 1x4 stale}
      - {series: 'pathprobe_build_info{cluster="south", source_node="w1", variant="host"}', values: 1x40}
    promql_expr_test:
      - expr: group by (cluster, alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{cluster="east", alertname="PathprobeFinding"}', value: 1}
          - {labels: '{cluster="north", alertname="PathprobeAbsent"}', value: 1}
          - {labels: '{cluster="west", alertname="PathprobeLowSuccessRatio"}', value: 1}
          - {labels: '{cluster="west", alertname="PathprobeAgentDown"}', value: 1}
          - {labels: '{cluster="west", alertname="PathprobeVariantMissing"}', value: 1}
          - {labels: '{cluster="west", alertname="PathprobeInventoryStale"}', value: 1}
          - {labels: '{cluster="west", alertname="PathprobeApiCertificateExpiring"}', value: 1}

  - name: only in a large cluster does another node's finding about a shared target cover a worker's ratio
    interval: 30s
    input_series:
      - {series: 'cluster:pathprobe_agents:count{cluster="large"}', values: 2000x40}
      - {series: 'cluster:pathprobe_agents:count{cluster="small"}', values: 12x40}
      - {series: 'pathprobe_finding{cluster="large", cause="custom_check_failing", subject="db", severity="critical", source_node="cp1"}', values: 1x40}
      - {series: 'pathprobe_probes_total{cluster="large", source_node="w1", variant="host", path="custom"}', values: 0+1x40}
      - {series: 'pathprobe_probes_failed_total{cluster="large", source_node="w1", variant="host", path="custom"}', values: 0+1x40}
      - {series: 'pathprobe_finding{cluster="small", cause="custom_check_failing", subject="db", severity="critical", source_node="cp1"}', values: 1x40}
      - {series: 'pathprobe_probes_total{cluster="small", source_node="w1", variant="host", path="custom"}', values: 0+1x40}
      - {series: 'pathprobe_probes_failed_total{cluster="small", source_node="w1", variant="host", path="custom"}', values: 0+1x40}
    promql_expr_test:
      - expr: group by (cluster) (ALERTS{alertname="PathprobeLowSuccessRatio", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{cluster="small"}', value: 1}
