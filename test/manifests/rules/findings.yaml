rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 5s

tests:
  - name: each subject is one alert, in its own words, however many see it, and keeps them until it resolves
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="critical", subject_node="w1", source_node="w1", node="w1", variant="host"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="critical", subject_node="w1", source_node="cp1", node="cp1", variant="host"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="warning", subject_node="w1", source_node="cp2", node="cp2"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="critical", source_node="w2", node="w2"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding_info{cause="forwarding_off", subject="w1", summary="Forwarding is off on w1.", source_node="w1"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding_info{cause="forwarding_off", subject="w1", summary="A peer says so of w1.", source_node="cp1"}', values: _x4 1x7 stale}
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="cp3", severity="critical", subject_node="cp3", source_node="cp3", node="cp3"}', values: _x8 1x20}
      - {series: 'pathprobe_finding_info{cause="forwarding_off", subject="cp3", summary="Forwarding is off on cp3.", source_node="cp3"}', values: _x8 1x20}
    alert_rule_test:
      - {eval_time: 55s, alertname: PathprobeFinding}
      - eval_time: 1m
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: w1, node: w1, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on w1.'
              subjects: w1
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
      - eval_time: 2m
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: w1, node: w1, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on w1.'
              subjects: w1
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: cp3, node: cp3, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on cp3.'
              subjects: cp3
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
      - eval_time: 3m50s
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: w1, node: w1, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on w1.'
              subjects: w1
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: cp3, node: cp3, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on cp3.'
              subjects: cp3
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
      - eval_time: 4m5s
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: forwarding_off, subject: cp3, node: cp3, severity: critical}
            exp_annotations:
              summary: 'Forwarding is off on cp3.'
              subjects: cp3
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#forwarding_off
      - {eval_time: 4m5s, alertname: PathprobeWarning}

  - name: a finding with no info series gives a subject and a plain sentence, and no node
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp1", severity="critical", source_node="cp1", node="cp1"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="hairpin_redirect_missing", subject="cp1", severity="critical", source_node="cp2", node="cp2"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="shop/cart:80", severity="critical", source_node="cp2", node="cp2"}', values: 1x8}
    alert_rule_test:
      - eval_time: 1m
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: hairpin_redirect_missing, subject: cp1, severity: critical}
            exp_annotations:
              summary: 'pathprobe reports hairpin_redirect_missing for cp1.'
              subjects: cp1
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#hairpin_redirect_missing
          - exp_labels: {namespace: pathprobe, cause: custom_check_failing, subject: shop/cart:80, severity: critical}
            exp_annotations:
              summary: 'The check of shop/cart:80 fails.'
              subjects: shop/cart:80
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#custom_check_failing

  - name: a check's labels reach its alert, those of its witnesses do not, and its text stays text
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="db", severity="critical", check="db", team="payments", service="cart", source_node="w1", source_zone="zw1", variant="pod", node="w1", job="pathprobe", instance="w1", pod="pw1", namespace="pathprobe", container="agent", component="pod"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="db", severity="critical", check="db", team="payments", service="cart", source_node="w2", source_zone="zw2", variant="pod", node="w2", job="pathprobe", instance="w2", pod="pw2", namespace="pathprobe", container="agent", component="pod"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="db", severity="critical", source_node="cp1", source_zone="zcp1", variant="pod", node="cp1", job="pathprobe", instance="cp1", pod="pcp1", namespace="pathprobe", container="agent", component="pod"}', values: 1x12}
      - {series: 'pathprobe_finding_info{cause="custom_check_failing", subject="db", summary="Check db fails: {{ 1 }} \"quoted\" <b>", source_node="w1", source_zone="zw1", variant="pod", node="w1", job="pathprobe", instance="w1", pod="pw1", namespace="pathprobe", container="agent", component="pod"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="cache", severity="warning", check="cache", team="web", source_node="w1", source_zone="zw1", variant="pod", node="w1", job="pathprobe", instance="w1", pod="pw1", namespace="pathprobe", container="agent", component="pod"}', values: 1x12}
    alert_rule_test:
      - eval_time: 1m
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: custom_check_failing, subject: db, check: db, severity: critical, team: payments, service: cart}
            exp_annotations:
              summary: 'Check db fails: {{ 1 }} "quoted" <b>'
              subjects: db
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#custom_check_failing
      - {eval_time: 1m, alertname: PathprobeWarning}
      - eval_time: 2m5s
        alertname: PathprobeWarning
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cause: custom_check_failing, subject: cache, check: cache, severity: warning, team: web}
            exp_annotations:
              summary: 'The check of cache fails.'
              subjects: cache
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#custom_check_failing

  - name: clusters neither merge nor lend each other their words
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", cluster="east"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", cluster="west"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="warning", cluster="north"}', values: 1x12}
      - {series: 'pathprobe_finding{cause="dns_down", subject="w1", severity="critical", cluster="west"}', values: 1x12}
      - {series: 'pathprobe_finding_info{cause="dns_down", subject="cluster", summary="DNS is down in the east.", cluster="east"}', values: 1x12}
    alert_rule_test:
      - eval_time: 1m
        alertname: PathprobeFinding
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cluster: east, severity: critical, cause: dns_down, subject: cluster}
            exp_annotations:
              summary: 'DNS is down in the east.'
              subjects: cluster
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#dns_down
          - exp_labels: {namespace: pathprobe, cluster: west, severity: critical, cause: dns_down, subject: cluster}
            exp_annotations:
              summary: 'pathprobe reports dns_down for cluster.'
              subjects: cluster
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#dns_down
          - exp_labels: {namespace: pathprobe, cluster: west, severity: critical, cause: dns_down, subject: w1}
            exp_annotations:
              summary: 'pathprobe reports dns_down for w1.'
              subjects: w1
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#dns_down
      - eval_time: 2m5s
        alertname: PathprobeWarning
        exp_alerts:
          - exp_labels: {namespace: pathprobe, cluster: north, severity: warning, cause: dns_down, subject: cluster}
            exp_annotations:
              summary: 'pathprobe reports dns_down for cluster.'
              subjects: cluster
              description: Run `kubectl pathprobe status` for the evidence and the next steps.
              runbook_url: docs/runbook.md#dns_down

  - name: a node's own diagnosis replaces a peer's vaguer one, for that node and cluster alone
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="critical", subject_node="w1", cluster="east"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="w1", severity="critical", subject_node="w1", cluster="east"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="dns_replica_failing", subject="coredns-1", severity="critical", subject_node="w1", cluster="east"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="w2", severity="critical", subject_node="w2", cluster="east"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="pod_routing_broken", subject="w1", severity="critical", subject_node="w1", cluster="west"}', values: 1x8}
    promql_expr_test:
      - expr: group by (cluster, cause, node) (ALERTS{alertname="PathprobeFinding"})
        eval_time: 1m
        exp_samples:
          - {labels: '{cluster="east", cause="forwarding_off", node="w1"}', value: 1}
          - {labels: '{cluster="east", cause="pod_routing_broken", node="w2"}', value: 1}
          - {labels: '{cluster="west", cause="pod_routing_broken", node="w1"}', value: 1}

  - name: a restart of the only witness leaves no gap
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", instance="old"}', values: 1x7 stale}
      - {series: 'pathprobe_finding{cause="dns_down", subject="cluster", severity="critical", instance="new"}', values: _x11 1x9}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertstate="firing"}[2m2s]))
        eval_time: 3m
        exp_samples:
          - {labels: '{}', value: 25}

  - name: a finding that lasts one scrape fires for less than the route's group_wait, and a short warning never
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="unexplained", subject="w1", severity="critical"}', values: _ 1 stale}
      - {series: 'pathprobe_finding{cause="agent_unresponsive", subject="w1", severity="warning"}', values: _ 1x4 stale}
    promql_expr_test:
      - expr: sum by (alertname) (count_over_time(ALERTS{alertstate="firing"}[5m]))
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PathprobeFinding"}', value: 3}

  - name: a warning about pod addresses gives way to the page of its own node
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="pod_addresses_running_out", subject="w1", subject_node="w1", severity="warning"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="pod_addresses_running_out", subject="w2", subject_node="w2", severity="warning"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="new_pods_get_no_network", subject="w1", subject_node="w1", severity="critical"}', values: _x12 1x7}
    promql_expr_test:
      - expr: count by (alertname, subject) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="PathprobeFinding", subject="w1"}', value: 1}
          - {labels: '{alertname="PathprobeWarning", subject="w2"}', value: 1}
