# At the default interval and window. A sample is 30 s, so `0x13 1x13` is one probe in 7 minutes.
rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 30s

tests:
  - name: one lost probe fires nothing, however rare the probes are
    interval: 30s
    input_series:
      - &mtu {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="mtu"}', values: 0+0.375x150}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="mtu"}', values: 0x27 1x122}
      - &bulk {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="bulk"}', values: 1x13 2x13 3x13 4x13 5x13 6x13 7x13 8x13 9x13 10x13 11x13}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="bulk"}', values: 0x27 1x122}
      - &rarest {series: 'pathprobe_probes_total{source_node="w2", variant="pod", path="bulk"}', values: 1x27 2x27 3x27 4x27 5x27 6x27}
      - {series: 'pathprobe_probes_failed_total{source_node="w2", variant="pod", path="bulk"}', values: 0x27 1x122}
    promql_expr_test: &nothingFires
      - {expr: 'count_over_time(ALERTS{alertstate="firing", alertname="PathprobeLowSuccessRatio"}[70m])', eval_time: 70m}

  - name: nor do two pauses of two seconds, four minutes apart, that each take every probe under way
    interval: 30s
    input_series:
      - {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="pod"}', values: 0+5x150}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="pod"}', values: 0x27 4x7 8x114}
    promql_expr_test: *nothingFires

  - name: an outage that a finding named fires nothing afterwards, while the ratios still remember it
    interval: 30s
    input_series:
      - {series: 'pathprobe_finding{cause="packet_loss", subject="w1", severity="critical", source_node="w1"}', values: _x14 1x56 stale}
      - {series: 'pathprobe_finding{cause="packet_loss", subject="w2", severity="critical", source_node="w2"}', values: _x14 1x70 stale}
      - *mtu
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="mtu"}', values: 0x13 0+0.375x56 21x79}
      - *bulk
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="bulk"}', values: 0x13 1x13 2x13 3x13 4x13 5x80}
      - *rarest
      - {series: 'pathprobe_probes_failed_total{source_node="w2", variant="pod", path="bulk"}', values: 0x27 1x27 2x27 3x66}
    promql_expr_test: *nothingFires

  - name: rare probes that keep failing warn without a break, until their path is gone
    interval: 30s
    input_series:
      - {series: 'pathprobe_probes_total{source_node="w1", variant="pod", path="bulk"}', values: 1x13 2x13 3x13 4x13 5x13 6x13 7x13 stale}
      - {series: 'pathprobe_probes_failed_total{source_node="w1", variant="pod", path="bulk"}', values: 0x13 1x13 2x13 3x13 4x13 5x13 6x13 stale}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", path="bulk"}[20m15s]) >= bool 40
        eval_time: 48m
        exp_samples:
          - {labels: '{alertname="PathprobeLowSuccessRatio", alertstate="firing", namespace="pathprobe", severity="warning", source_node="w1", variant="pod", path="bulk"}', value: 1}
      - {expr: 'ALERTS{path="bulk"}', eval_time: 50m}
