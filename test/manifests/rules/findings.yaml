rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 15s

tests:
  - name: one cause pages once, however many see it, and then resolves
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp2", severity="critical", source_node="cp2", variant="host"}', values: _x4 1x15 stale}
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp1", severity="critical", source_node="cp1", variant="host"}', values: _x4 1x15 stale}
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp1", severity="critical", source_node="cp1", variant="pod"}', values: _x4 1x15 stale}
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp1", severity="warning", source_node="cp3", variant="pod"}', values: _x4 1x15 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: PathprobeFinding}
      - eval_time: 1m15s
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {cause: hairpin_redirect_missing, severity: critical}
            exp_annotations:
              summary: 'The cluster network is broken: hairpin_redirect_missing'
              subjects: cp1, cp2
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#hairpin_redirect_missing
      - {eval_time: 4m, alertname: PathprobeWarning}
      - {eval_time: 6m15s, alertname: PathprobeFinding}

  - name: two causes are two pages, and a restart of the witness does not page again
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", instance="old"}', values: 1x7 stale}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", instance="new"}', values: _x11 1x9}
      - {series: 'pathprobe_finding{cause="packet_loss", subject="w2", severity="critical"}', values: 1x20}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[2m10s])
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="PathprobeFinding", alertstate="firing", cause="dns_down", severity="critical"}', value: 9}
          - {labels: '{alertname="PathprobeFinding", alertstate="firing", cause="packet_loss", severity="critical"}', value: 9}

  - name: a finding that lasts one scrape, or a short warning, fires nothing
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="unexplained", subject="w1", severity="critical"}', values: _ 1 stale}
      - {series: 'pathprobe_finding{cause="agent_unresponsive", subject="w1", severity="warning"}', values: _ 1x4 stale}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[5m])', eval_time: 5m}

  - name: a lasting warning has its own alert, and does not page
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="port_filtered", subject="cluster", severity="warning", source_node="w1"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="port_filtered", subject="cluster", severity="warning", source_node="w2"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: PathprobeFinding}
      - eval_time: 3m
        alertname: PathprobeWarning
        exp_alerts:
          - exp_labels: {cause: port_filtered, severity: warning}
            exp_annotations:
              summary: pathprobe warns of port_filtered
              subjects: cluster
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#port_filtered

  - name: a long incident that hides the pod agents is one alert, through to well after the mend
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="cluster", severity="critical", source_node="w1", variant="host"}', values: 1x40 stale}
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
