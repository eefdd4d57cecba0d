rule_files: [../../../manifests/alerts.yaml]
evaluation_interval: 5s

tests:
  - name: an application's alert has its namespace and labels, and is none of the platform's
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", team="payments", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8 stale}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", team="payments", source_node="w2", node="w2", namespace="pathprobe"}', values: 1x8 stale}
      - {series: 'pathprobe_finding{cause="backend_unresponsive", subject="blog/db-0", severity="warning", subject_namespace="blog", subject_node="w2", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x20}
    alert_rule_test:
      - eval_time: 0s
        alertname: PathprobeApplication
        exp_alerts:
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: service_failing, subject: shop/service/web, severity: critical, team: payments}
            exp_annotations:
              summary: 'pathprobe reports service_failing for shop/service/web.'
              subjects: shop/service/web
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#service_failing
      - {eval_time: 1m, alertname: PathprobeFinding}
      - eval_time: 2m30s
        alertname: PathprobeApplication
        exp_alerts:
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: service_failing, subject: shop/service/web, severity: critical, team: payments}
            exp_annotations:
              summary: 'pathprobe reports service_failing for shop/service/web.'
              subjects: shop/service/web
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#service_failing
          - exp_labels: {namespace: blog, subject_namespace: blog, cause: backend_unresponsive, subject: blog/db-0, severity: warning, node: w2}
            exp_annotations:
              summary: 'pathprobe reports backend_unresponsive for blog/db-0.'
              subjects: blog/db-0
              description: Run `kubectl pathprobe status -n blog` for the evidence and the next steps.
              runbook_url: docs/runbook.md#backend_unresponsive
      - {eval_time: 2m30s, alertname: PathprobeWarning}
      - eval_time: 3m30s
        alertname: PathprobeApplication
        exp_alerts:
          - exp_labels: {namespace: blog, subject_namespace: blog, cause: backend_unresponsive, subject: blog/db-0, severity: warning, node: w2}
            exp_annotations:
              summary: 'pathprobe reports backend_unresponsive for blog/db-0.'
              subjects: blog/db-0
              description: Run `kubectl pathprobe status -n blog` for the evidence and the next steps.
              runbook_url: docs/runbook.md#backend_unresponsive

  - name: probers that disagree on labels or severity fail no rule
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", team="payments", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", team="web", source_node="w2", node="w2", namespace="pathprobe"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="warning", subject_namespace="shop", team="payments", source_node="w3", node="w3", namespace="pathprobe"}', values: 1x20}
    alert_rule_test:
      - eval_time: 3m
        alertname: PathprobeApplication
        exp_alerts:
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: service_failing, subject: shop/service/web, severity: critical, team: payments}
            exp_annotations:
              summary: 'pathprobe reports service_failing for shop/service/web.'
              subjects: shop/service/web
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#service_failing
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: service_failing, subject: shop/service/web, severity: critical, team: web}
            exp_annotations:
              summary: 'pathprobe reports service_failing for shop/service/web.'
              subjects: shop/service/web
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#service_failing

  - name: a prober that is cut off starts no alert, neither during the fault nor after it
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="forwarding_off", subject="w1", severity="critical", subject_node="w1", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8 stale}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x10 stale}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/cart", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/cart", severity="critical", subject_namespace="shop", source_node="w2", node="w2", namespace="pathprobe"}', values: 1x20}
    promql_expr_test:
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{subject="shop/service/cart"}', value: 1}]
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{subject="shop/service/cart"}', value: 1}]
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 3m30s
        exp_samples: [{labels: '{subject="shop/service/cart"}', value: 1}]

  - name: a fault of the whole cluster holds back new alerts while it lasts, and resolves none
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="service_proxy_broken", subject="cluster", severity="critical", source_node="w3", node="w3", namespace="pathprobe"}', values: _x4 1x16 stale}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/old", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: _x5 1x35}
      - {series: 'pathprobe_finding{cause="certificate_expiring", subject="shop/ingress/front", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: _x5 1x35}
    promql_expr_test:
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{subject="shop/service/old"}', value: 1}, {labels: '{subject="shop/ingress/front"}', value: 1}]
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{labels: '{subject="shop/service/old"}', value: 1}, {labels: '{subject="shop/ingress/front"}', value: 1}, {labels: '{subject="shop/service/web"}', value: 1}]

  - name: another cluster's fault covers nothing
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="service_proxy_broken", subject="cluster", severity="critical", cluster="west", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", cluster="east", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8}
    promql_expr_test:
      - expr: count by (subject) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{subject="shop/service/web"}', value: 1}]

  - name: only a Service from the settings explains a node's ratio
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="service_failing", subject="shop/service/web", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8}
      - {series: 'pathprobe_finding{cause="custom_check_failing", subject="shop/cart:80", severity="critical", subject_namespace="shop", team="payments", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x8}
    promql_expr_test:
      - expr: count by (subject) ({__name__=~".+:present10m"})
        eval_time: 1m
        exp_samples: [{labels: '{subject="shop/cart:80"}', value: 1}]

  - name: a policy that locks out a controller is one alert, and another policy has its own
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="ingress_failing", subject="shop/ingress/web", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x20}
      - {series: 'pathprobe_finding_info{cause="ingress_failing", subject="shop/ingress/web", summary="NetworkPolicy shop/first and shop/guard keeps the controller from the pods of Service shop/web.", source_node="w1"}', values: 1x20}
      - {series: 'pathprobe_finding_policy{cause="ingress_failing", subject="shop/ingress/web", policy="shop/first", source_node="w1"}', values: 1x20}
      - {series: 'pathprobe_finding_policy{cause="ingress_failing", subject="shop/ingress/web", policy="shop/guard", source_node="w1"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="policy_blocks_traffic", subject="shop/guard", severity="warning", subject_namespace="shop", source_node="w2", node="w2", namespace="pathprobe"}', values: 1x20}
      - {series: 'pathprobe_finding{cause="policy_blocks_traffic", subject="shop/other", severity="warning", subject_namespace="shop", source_node="w2", node="w2", namespace="pathprobe"}', values: 1x20}
    alert_rule_test:
      - eval_time: 3m
        alertname: PathprobeApplication
        exp_alerts:
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: ingress_failing, subject: shop/ingress/web, severity: critical}
            exp_annotations:
              summary: 'NetworkPolicy shop/first and shop/guard keeps the controller from the pods of Service shop/web.'
              subjects: shop/ingress/web
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#ingress_failing
          - exp_labels: {namespace: shop, subject_namespace: shop, cause: policy_blocks_traffic, subject: shop/other, severity: warning}
            exp_annotations:
              summary: 'pathprobe reports policy_blocks_traffic for shop/other.'
              subjects: shop/other
              description: Run `kubectl pathprobe status -n shop` for the evidence and the next steps.
              runbook_url: docs/runbook.md#policy_blocks_traffic

  - name: a policy's warning that came first turns into the Ingress's page
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="policy_blocks_traffic", subject="shop/guard", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="ingress_failing", subject="shop/ingress/web", severity="critical", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: _x12 1x28}
      - {series: 'pathprobe_finding_policy{cause="ingress_failing", subject="shop/ingress/web", policy="shop/guard", source_node="w1"}', values: _x12 1x28}
    promql_expr_test:
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 2m50s
        exp_samples: [{labels: '{cause="policy_blocks_traffic"}', value: 1}]
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{cause="ingress_failing"}', value: 1}]
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{cause="ingress_failing"}', value: 1}]

  - name: a policy's warning that came first stays the only warning
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="policy_blocks_traffic", subject="shop/guard", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="ingress_failing", subject="shop/ingress/web", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: _x12 1x28}
      - {series: 'pathprobe_finding_policy{cause="ingress_failing", subject="shop/ingress/web", policy="shop/guard", source_node="w1"}', values: _x12 1x28}
    promql_expr_test:
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 3m10s
        exp_samples: [{labels: '{cause="policy_blocks_traffic"}', value: 1}]
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{cause="policy_blocks_traffic"}', value: 1}]

  - name: an Ingress's warning that came in time is the only warning
    interval: 15s
    input_series:
      - {series: 'pathprobe_finding{cause="policy_blocks_traffic", subject="shop/guard", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: 1x40}
      - {series: 'pathprobe_finding{cause="ingress_failing", subject="shop/ingress/web", severity="warning", subject_namespace="shop", source_node="w1", node="w1", namespace="pathprobe"}', values: _x4 1x36}
      - {series: 'pathprobe_finding_policy{cause="ingress_failing", subject="shop/ingress/web", policy="shop/guard", source_node="w1"}', values: _x4 1x36}
    promql_expr_test:
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 3m10s
        exp_samples: [{labels: '{cause="ingress_failing"}', value: 1}]
      - expr: count by (cause) (ALERTS{alertname="PathprobeApplication", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{cause="ingress_failing"}', value: 1}]
