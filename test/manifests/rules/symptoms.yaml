rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 30s

tests:
  - name: ratios are weighted by probes, and a low one with no finding warns
    interval: 30s
    input_series:
      - {series: 'pathprobe_probes_total{source_node="w1", source_zone="a", variant="pod", path="dns", family="ipv4"}', values: 0+30x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", source_zone="a", variant="pod", path="dns", family="ipv4"}', values: 0+15x40}
      - {series: 'pathprobe_probes_total{source_node="w2", source_zone="b", variant="pod", path="dns", family="ipv4"}', values: 0+90x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w2", source_zone="b", variant="pod", path="dns", family="ipv4"}', values: 0x40}
      # No probe in the range: no ratio, rather than NaN.
      - {series: 'pathprobe_probes_total{source_node="w2", source_zone="b", variant="pod", path="custom", family="ipv4"}', values: 3x40}
      - {series: 'pathprobe_probes_failed_total{source_node="w2", source_zone="b", variant="pod", path="custom", family="ipv4"}', values: 3x40}
    promql_expr_test:
      - expr: cluster:pathprobe_success:ratio_rate5m * 1
        eval_time: 10m
        exp_samples:
          - {labels: '{variant="pod", path="dns", family="ipv4"}', value: 0.875}
      - expr: max by (source_zone) (zone:pathprobe_success:ratio_rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{source_zone="a"}', value: 0.5}
          - {labels: '{source_zone="b"}', value: 1}
    alert_rule_test:
      - {eval_time: 9m, alertname: PathprobeLowSuccessRatio}
      - eval_time: 12m
        alertname: PathprobeLowSuccessRatio
        exp_alerts:
          - exp_labels: {namespace: pathprobe, source_node: w1, source_zone: a, variant: pod, path: dns, family: ipv4, severity: warning}
            exp_annotations:
              summary: 50% of dns probes pass from the pod agent on w1, and no critical finding explains it
              runbook_url: docs/runbook.md#pathprobelowsuccessratio

  - name: an agent that is down is not also a missing variant, and other jobs are left alone
    interval: 30s
    input_series:
      - {series: 'up{job="pathprobe", instance="a", node="w1"}', values: 0x30}
      - {series: 'up{job="pods", instance="b"}', values: 1 0x30}
      - {series: 'up{job="pods", instance="not-ours"}', values: 0x30}
      - {series: 'pathprobe_build_info{job="pods", instance="b", source_node="w9", variant="pod"}', values: 1 stale}
      - {series: 'pathprobe_build_info{source_node="w1", variant="host"}', values: 1x30}
      - {series: 'pathprobe_build_info{source_node="w2", variant="host"}', values: 1x30}
      - {series: 'pathprobe_build_info{source_node="w2", variant="pod"}', values: 1x30}
      - {series: 'pathprobe_build_info{source_node="w3", variant="pod"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: PathprobeAgentDown}
      - eval_time: 6m
        alertname: PathprobeAgentDown
        exp_alerts:
          - exp_labels: {namespace: pathprobe, job: pathprobe, instance: a, node: w1, severity: warning}
            exp_annotations:
              summary: Prometheus cannot scrape the pathprobe agent at a on w1
              runbook_url: docs/runbook.md#pathprobeagentdown
          - exp_labels: {namespace: pathprobe, job: pods, instance: b, severity: warning}
            exp_annotations:
              summary: Prometheus cannot scrape the pathprobe agent at b
              runbook_url: docs/runbook.md#pathprobeagentdown
      - eval_time: 11m
        alertname: PathprobeVariantMissing
        exp_alerts:
          - exp_labels: {namespace: pathprobe, source_node: w3, severity: warning}
            exp_annotations:
              summary: w3 runs only one of the two pathprobe agents
              runbook_url: docs/runbook.md#pathprobevariantmissing

  - name: a rollout fires nothing
    interval: 30s
    input_series:
      - {series: 'up{job="pathprobe", instance="host", node="w1"}', values: 1x9 0 0 1x30}
      - {series: 'up{job="pathprobe", instance="old", node="w1"}', values: 1x12 0 stale}
      - {series: 'up{job="pathprobe", instance="new", node="w1"}', values: _x14 0 1x30}
      - {series: 'pathprobe_build_info{job="pathprobe", instance="host", source_node="w1", variant="host"}', values: 1x9 stale _ 1x30}
      - {series: 'pathprobe_build_info{job="pathprobe", instance="old", source_node="w1", variant="pod"}', values: 1x12 stale}
      - {series: 'pathprobe_build_info{job="pathprobe", instance="new", source_node="w1", variant="pod"}', values: _x15 1x30}
      - {series: 'pathprobe_build_info{source_node="w2", variant="host"}', values: 1x42}
      - {series: 'pathprobe_build_info{source_node="w2", variant="pod"}', values: 1x42}
      - {series: 'pathprobe_probes_total{source_node="w1", variant="host", path="pod"}', values: 0+10x9 stale _ 0+10x30}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="host", path="pod"}', values: 0x9 stale _ 0x30}
      - {series: 'pathprobe_inventory_stale{source_node="w1", variant="host"}', values: 0x9 stale _ 1 0x30}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m}

  - name: a healthy install of one variant fires nothing
    interval: 30s
    input_series:
      - {series: 'pathprobe_build_info{source_node="w1", variant="host"}', values: 1x40}
      - {series: 'pathprobe_build_info{source_node="w2", variant="host"}', values: 1x40}
      - {series: 'pathprobe_inventory_stale{source_node="w1", variant="host"}', values: 0x40}
      - {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{source_node="w1"}', values: 2592000x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[20m])', eval_time: 20m}

  - name: no agent at all
    interval: 30s
    alert_rule_test:
      - eval_time: 11m
        alertname: PathprobeAbsent
        exp_alerts:
          - exp_labels: {namespace: pathprobe, severity: warning}
            exp_annotations:
              summary: Prometheus knows of no pathprobe agent, so no network fault will page
              runbook_url: docs/runbook.md#pathprobeabsent

  - name: stale inventories are one alert, and so is a certificate that all agents see
    interval: 30s
    input_series:
      - {series: 'pathprobe_inventory_stale{source_node="w1", variant="host"}', values: 1x40}
      - {series: 'pathprobe_inventory_stale{source_node="w1", variant="pod"}', values: 1x40}
      - {series: 'pathprobe_inventory_stale{source_node="w2", variant="pod"}', values: 1x40}
      - {series: 'pathprobe_inventory_stale{source_node="w3", variant="pod"}', values: 0x40}
      - {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{source_node="w1"}', values: 173760x40}
      - {series: 'pathprobe_api_certificate_expiry_timestamp_seconds{source_node="w2"}', values: 173760x40}
    alert_rule_test:
      - eval_time: 11m
        alertname: PathprobeInventoryStale
        exp_alerts:
          - exp_labels: {namespace: pathprobe, severity: warning}
            exp_annotations:
              summary: pathprobe works from a stale inventory on 2 node(s)
              runbook_url: docs/runbook.md#pathprobeinventorystale
      - eval_time: 16m
        alertname: PathprobeApiCertificateExpiring
        exp_alerts:
          - exp_labels: {namespace: pathprobe, severity: warning}
            exp_annotations:
              summary: An API server's certificate expires in 2d 0h 0m 0s
              runbook_url: docs/runbook.md#pathprobeapicertificateexpiring

  - name: each check and each pair of zones has a ratio
    interval: 30s
    input_series:
      - {series: 'pathprobe_check_probes_total{check="db", source_node="w1"}', values: 0+20x20}
      - {series: 'pathprobe_check_probes_failed_total{check="db", source_node="w1"}', values: 0+10x20}
      - {series: 'pathprobe_check_probes_total{check="db", source_node="w2"}', values: 0+20x20}
      - {series: 'pathprobe_check_probes_failed_total{check="db", source_node="w2"}', values: 0x20}
      - {series: 'pathprobe_zone_probes_total{source_zone="a", destination_zone="a"}', values: 0+20x20}
      - {series: 'pathprobe_zone_probes_failed_total{source_zone="a", destination_zone="a"}', values: 0x20}
      - {series: 'pathprobe_zone_probes_total{source_zone="a", destination_zone="b"}', values: 0+20x20}
      - {series: 'pathprobe_zone_probes_failed_total{source_zone="a", destination_zone="b"}', values: 0+10x20}
    promql_expr_test:
      - expr: check:pathprobe_success:ratio_rate5m * 1
        eval_time: 10m
        exp_samples:
          - {labels: '{check="db"}', value: 0.75}
      - expr: zone_pair:pathprobe_success:ratio_rate5m * 1
        eval_time: 10m
        exp_samples:
          - {labels: '{source_zone="a", destination_zone="a"}', value: 1}
          - {labels: '{source_zone="a", destination_zone="b"}', value: 0.5}
