# Written by `npm run manifests` from manifests/chart/files/alerts.yaml. Make changes there.
# Only PathprobeFinding pages. docs/alerting.md explains each rule.
groups:
  - name: pathprobe.findings
    # Whatever the global interval is: it adds to the time from fault to page.
    interval: 15s
    rules:
      # The labels hold only the cause, so an incident stays one alert while its subjects and witnesses change.
      - alert: PathprobeFinding
        # The second half keeps it firing for a minute, since an agent that restarts needs a moment to find the
        # fault again. `keep_firing_for` would do that, and make a Prometheus before 2.42 reject the whole file.
        expr: |
          count by (cause) (max by (cause, subject) (pathprobe_finding{severity="critical"}))
          or max by (cause) (ALERTS{alertname="PathprobeFinding", alertstate="firing"})
            and on (cause) max_over_time(pathprobe_finding{severity="critical"}[1m])
        for: 15s
        labels:
          severity: critical
        annotations:
          summary: 'The cluster network is broken: {{ $labels.cause }}'
          subjects: >-
            {{ range $i, $s := printf "max by (subject) (pathprobe_finding{severity='critical', cause=%q})" $labels.cause | query | sortByLabel "subject" -}}
            {{ if lt $i 10 }}{{ if $i }}, {{ end }}{{ $s.Labels.subject }}{{ else if eq $i 10 }} and more{{ end }}{{ end }}
          description: Run `kubectl pathprobe status` for the evidence and the next steps.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

      - alert: PathprobeWarning
        expr: |
          count by (cause) (
            max by (cause, subject) (pathprobe_finding{severity="warning"})
            unless on (cause, subject) pathprobe_finding{severity="critical"}
          )
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: 'pathprobe warns of {{ $labels.cause }}'
          subjects: >-
            {{ range $i, $s := printf "max by (subject) (pathprobe_finding{severity='warning', cause=%q})" $labels.cause | query | sortByLabel "subject" -}}
            {{ if lt $i 10 }}{{ if $i }}, {{ end }}{{ $s.Labels.subject }}{{ else if eq $i 10 }} and more{{ end }}{{ end }}
          description: Run `kubectl pathprobe status` for the evidence and the next steps.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

  - name: pathprobe.symptoms
    interval: 30s
    rules:
      # From the counters: a mean of the agents' ratios would weigh a slow check like a fast one.
      - record: node:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (source_node, source_zone, variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (source_node, source_zone, variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)
      - record: zone:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (source_zone, variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (source_zone, variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)
      - record: cluster:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)

      # Symptoms outlast their cause, so a critical finding goes on silencing them after the fix.
      # A warning silences nothing: it can be active for months, and would hide every later fault.
      - record: cluster:pathprobe_critical_finding:present10m
        expr: max(max_over_time(pathprobe_finding{severity="critical"}[10m]))
      # For your own rules and dashboards. It includes warnings, so no alert here reads it.
      - record: subject:pathprobe_finding:present10m
        expr: max by (subject) (max_over_time(pathprobe_finding[10m]))

      - alert: PathprobeLowSuccessRatio
        # Idle connections that die have a warning of their own, and hold their ratio down for as long.
        expr: |
          node:pathprobe_success:ratio_rate5m{path!="idle"} < 0.95
          unless on () cluster:pathprobe_critical_finding:present10m
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of {{ $labels.path }} probes pass from the {{ $labels.variant }} agent
            on {{ $labels.source_node }}, and no critical finding explains it
          runbook_url: docs/alerting.md#pathprobelowsuccessratio

      - alert: PathprobeAgentDown
        # The second half finds agents that are scraped under another job name.
        expr: |
          (up{job="pathprobe"} == 0 or (up == 0 and on (job, instance) last_over_time(pathprobe_build_info[1h])))
          unless on () cluster:pathprobe_critical_finding:present10m
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape the pathprobe agent at {{ $labels.instance }}{{ with $labels.node }} on {{ . }}{{ end }}
          runbook_url: docs/alerting.md#pathprobeagentdown

      - alert: PathprobeVariantMissing
        # Fewer variants than the cluster as a whole has, so an install with only one is quiet.
        expr: |
          count by (source_node) (count by (source_node, variant) (pathprobe_build_info))
            < scalar(count(count by (variant) (pathprobe_build_info)))
          unless on (source_node) label_replace(up{job="pathprobe"} == 0, "source_node", "$1", "node", "(.+)")
          unless on () cluster:pathprobe_critical_finding:present10m
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.source_node }} runs only one of the two pathprobe agents'
          runbook_url: docs/alerting.md#pathprobevariantmissing

      - alert: PathprobeAbsent
        expr: absent(pathprobe_build_info) unless on () up{job="pathprobe"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus knows of no pathprobe agent, so no network fault will page
          runbook_url: docs/alerting.md#pathprobeabsent

      - alert: PathprobeInventoryStale
        expr: |
          count(max by (source_node) (pathprobe_inventory_stale) == 1)
          unless on () cluster:pathprobe_critical_finding:present10m
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: pathprobe works from a stale inventory on {{ $value }} node(s)
          runbook_url: docs/alerting.md#pathprobeinventorystale

      - alert: PathprobeApiCertificateExpiring
        expr: |
          min(pathprobe_api_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          unless on () pathprobe_finding{cause="api_certificate_invalid", severity="critical"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An API server's certificate expires in {{ $value | humanizeDuration }}
          runbook_url: docs/alerting.md#pathprobeapicertificateexpiring
