# Only PathprobeFinding pages the platform's team, and PathprobeApplication goes to an application's.
# docs/runbook.md says what to do for each alert.
# The cluster label comes first in every list and selector, which is where the chart finds it to rename it.
# The route of an AlertmanagerConfig takes only alerts of its own namespace, so each alert has pathprobe's or its application's.
# On a line that ends in "# paths that ..." or "# causes that ...", `npm run manifests` writes the list.
groups:
  - name: pathprobe.findings
    # Whatever the global interval is: it adds to the time from fault to page.
    interval: 5s
    rules:
      # One series a finding, however many agents report it. The first line keeps the labels of a user's check or an
      # application, whose names are unknown here. The last is for findings without a node.
      - record: subject:pathprobe_finding:active
        expr: |
          max without (
            subject_node, source_node, source_zone, variant, job, instance, component, namespace, pod, container, endpoint,
            app_kubernetes_io_component, controller_revision_hash, pod_template_generation, kubernetes_pod_name
          ) (
            label_replace(pathprobe_finding{check!=""} or pathprobe_finding{subject_namespace!=""}, "node", "$1", "subject_node", "(.*)")
          )
          or on (cluster, cause, subject, severity)
            max by (cluster, cause, subject, severity, node) (
              label_replace(pathprobe_finding{subject_node!=""}, "node", "$1", "subject_node", "(.+)")
            )
          or on (cluster, cause, subject, severity)
            max by (cluster, cause, subject, severity) (pathprobe_finding)

      # A finding that has lasted is held for a minute, since an agent that restarts needs a moment to find the fault
      # again. `keep_firing_for` would hold the brief ones too, and make a Prometheus before 2.42 reject the whole file.
      - record: subject:pathprobe_finding:lasting
        expr: subject:pathprobe_finding:active{severity="critical"} and subject:pathprobe_finding:active offset 20s
      - record: subject:pathprobe_finding:held
        expr: |
          subject:pathprobe_finding:active{severity="critical"}
          or on (cluster, cause, subject) max_over_time(subject:pathprobe_finding:lasting[1m])
          or on (cluster, cause, subject) subject:pathprobe_finding:active

      # It has no `for`. The agents confirm a fault themselves, and a finding that shows in one scrape only is over
      # before the route's `group_wait`.
      - alert: PathprobeFinding
        # Until a peer hears a node's own diagnosis, it has a vaguer name for the same incident.
        expr: |
          subject:pathprobe_finding:held{severity="critical", subject_namespace=""}
          unless (
            subject:pathprobe_finding:held{cause=~"pod_routing_broken|dns_replica_failing", node!=""} # causes that are replaced by: forwarding_off
            and on (cluster, node) subject:pathprobe_finding:held{cause="forwarding_off", severity="critical"}
          )
          unless (
            subject:pathprobe_finding:held{cause=~"pod_routing_broken|forwarding_off|service_hairpin_broken|dns_replica_failing|new_pods_get_no_network", node!=""} # causes that are replaced by: pod_network_missing
            and on (cluster, node) subject:pathprobe_finding:held{cause="pod_network_missing", severity="critical"}
          )
          unless (
            subject:pathprobe_finding:held{cause=~"node_unreachable|zone_partition|packet_loss|link_broken|link_flapping|port_filtered|pod_routing_broken|service_proxy_broken|api_server_unreachable|api_unreachable_from_pods|dns_down|dns_replica_failing|conntrack_running_out", node!=""} # causes that are replaced by: conntrack_full
            and on (cluster, node) subject:pathprobe_finding:held{cause="conntrack_full", severity="critical"}
          )
          unless (
            subject:pathprobe_finding:held{cause=~"node_unreachable|zone_partition|packet_loss|link_broken|link_flapping|port_filtered|pod_routing_broken|service_proxy_broken|api_server_unreachable|api_unreachable_from_pods|dns_down|dns_replica_failing|neighbour_table_running_out", node!=""} # causes that are replaced by: neighbour_table_full
            and on (cluster, node) subject:pathprobe_finding:held{cause="neighbour_table_full", severity="critical"}
          )
          unless (
            subject:pathprobe_finding:held{cause=~"link_broken|node_unreachable|zone_partition|pod_routing_broken|port_filtered", node!=""} # causes that are replaced by: route_conflict
            and on (cluster, node) subject:pathprobe_finding:held{cause="route_conflict", severity="critical"}
          )
        labels:
          severity: critical
          namespace: pathprobe
        annotations:
          # The node's own account is the fullest. The look back keeps the sentence for the resolved notice.
          summary: &summary >-
            {{ $finding := printf "pathprobe_finding_info{cluster=%q, cause=%q, subject=%q" $labels.cluster $labels.cause $labels.subject -}}
            {{ $own := printf "%s, source_node=%q}" $finding $labels.node -}}
            {{ $any := printf "%s}" $finding -}}
            {{ with printf "%s or on () last_over_time(%s[2m]) or on () %s or on () last_over_time(%s[2m])" $own $own $any $any | query -}}
            {{ . | sortByLabel "summary" | first | label "summary" -}}
            {{ else -}}
            {{ if eq $labels.cause "custom_check_failing" }}The check of {{ $labels.subject }} fails.
            {{- else }}pathprobe reports {{ $labels.cause }} for {{ $labels.subject }}.{{ end -}}
            {{ end }}
          subjects: '{{ $labels.subject }}'
          description: Run `kubectl pathprobe status` for the evidence and the next steps.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

      - alert: PathprobeWarning
        # A node need not know that its pods get no address: other agents read the kubelets' Events.
        expr: |
          subject:pathprobe_finding:held{severity="warning", subject_namespace=""}
          unless (
            subject:pathprobe_finding:held{cause=~"pod_addresses_running_out", node!=""} # causes that are replaced by: new_pods_get_no_network
            and on (cluster, node) subject:pathprobe_finding:held{cause="new_pods_get_no_network"}
          )
        for: 2m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: *summary
          subjects: '{{ $labels.subject }}'
          description: Run `kubectl pathprobe status` for the evidence and the next steps.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

      # The faults that are sure to fail a pod agent's requests, on one node or on all. The agents cover the finer cases.
      - record: prober:pathprobe_cut_off:held
        expr: |
          max by (cluster, subject, source_node) (label_replace(
            subject:pathprobe_finding:held{severity="critical", cause=~"conntrack_full|forwarding_off|neighbour_table_full|node_unreachable|packet_loss|pod_network_missing|pod_routing_broken|service_proxy_broken"},
            "source_node", "$1", "node", "(.+)"
          ))
      # The applications' findings that at least one node reports for no such reason.
      - record: subject:pathprobe_application:uncovered
        expr: |
          max by (cluster, cause, subject) (
            pathprobe_finding{subject_namespace!=""}
            unless on (cluster, source_node) prober:pathprobe_cut_off:held
            unless on (cluster) prober:pathprobe_cut_off:held{subject="cluster"}
            or pathprobe_finding{subject_namespace!="", cause=~"certificate_expiring|policy_blocks_dns|policy_blocks_traffic"}
          )

      # A fault of the platform keeps an alert from starting, and never resolves one that fires.
      - alert: PathprobeApplication
        expr: |
          subject:pathprobe_finding:held{severity="critical", subject_namespace!=""}
          and on (cluster, cause, subject) (
            subject:pathprobe_application:uncovered or ALERTS{alertname="PathprobeApplication", alertstate="firing"}
          )
        labels:
          severity: critical
          namespace: '{{ $labels.subject_namespace }}'
        annotations: &application
          summary: *summary
          subjects: '{{ $labels.subject }}'
          description: Run `kubectl pathprobe status -n {{ $labels.subject_namespace }}` for the evidence and the next steps.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

      - alert: PathprobeApplication
        # A policy that locks out a controller is one fault with two findings. The Ingress's alert takes the place of the
        # policy's, unless it too is only a warning, and the policy's already fires.
        expr: |
          subject:pathprobe_finding:held{severity="warning", subject_namespace!=""}
          and on (cluster, cause, subject) (
            subject:pathprobe_application:uncovered or ALERTS{alertname="PathprobeApplication", alertstate="firing"}
          )
          unless on (cluster, cause, subject) label_replace(
            label_replace(
              max by (cluster, policy) (
                pathprobe_finding_policy and on (cluster, cause, subject) ALERTS{alertname="PathprobeApplication"}
              ),
              "subject", "$1", "policy", "(.+)"
            ),
            "cause", "policy_blocks_traffic", "", ""
          )
          unless on (cluster, cause, subject) (
            pathprobe_finding_policy and on (cluster, policy) label_replace(
              ALERTS{alertname="PathprobeApplication", alertstate="firing", cause="policy_blocks_traffic"},
              "policy", "$1", "subject", "(.+)"
            )
          )
        for: 2m
        labels:
          severity: warning
          namespace: '{{ $labels.subject_namespace }}'
        annotations: *application

  - name: pathprobe.symptoms
    interval: 30s
    rules:
      # From the counters: a mean of the agents' ratios would weigh a slow check like a fast one.
      - record: node:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (cluster, source_node, source_zone, variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (cluster, source_node, source_zone, variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)
      - record: zone:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (cluster, source_zone, variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (cluster, source_zone, variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)
      - record: cluster:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (cluster, variant, path, family) (rate(pathprobe_probes_failed_total[5m]))
          / (sum by (cluster, variant, path, family) (rate(pathprobe_probes_total[5m])) > 0)
      - record: zone_pair:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (cluster, source_zone, destination_zone, variant, path, family) (rate(pathprobe_zone_probes_failed_total[5m]))
          / (sum by (cluster, source_zone, destination_zone, variant, path, family) (rate(pathprobe_zone_probes_total[5m])) > 0)
      - record: check:pathprobe_success:ratio_rate5m
        expr: |
          1 - sum by (cluster, check, variant, path, family) (rate(pathprobe_check_probes_failed_total[5m]))
          / (sum by (cluster, check, variant, path, family) (rate(pathprobe_check_probes_total[5m])) > 0)
      - record: cluster:pathprobe_agents:count
        expr: count by (cluster) (pathprobe_build_info)

      # For your own rules and dashboards. No alert here reads these two.
      - record: cluster:pathprobe_critical_finding:present10m
        expr: max by (cluster) (max_over_time(pathprobe_finding{severity="critical", subject_namespace=""}[10m]))
      - record: subject:pathprobe_finding:present10m
        expr: max by (cluster, subject) (max_over_time(pathprobe_finding{subject_namespace=""}[10m]))

      # Symptoms outlast their cause, so a critical finding goes on covering them after the fix.
      # A warning covers nothing: it can be active for months, and would hide every later fault.
      # Nor does an application's finding, unless the setting `services` names it: those probes count in the nodes' ratios.
      - record: node:pathprobe_critical_finding:present10m
        expr: |
          max by (cluster, source_node, cause, subject) (
            max_over_time(pathprobe_finding{severity="critical", subject_namespace=""}[10m])
            or max_over_time(pathprobe_finding{severity="critical", cause="custom_check_failing"}[10m])
          )
      # The findings that can stop any traffic of a node, and those that stop only its pods' traffic.
      - record: network:pathprobe_critical_finding:present10m
        expr: |
          node:pathprobe_critical_finding:present10m{cause=~"address_conflict|conntrack_full|link_broken|link_flapping|neighbour_table_full|network_slow|node_unreachable|packet_loss|route_conflict|zone_partition"} # causes that break: node
        labels:
          network: node
      - record: network:pathprobe_critical_finding:present10m
        expr: |
          node:pathprobe_critical_finding:present10m{cause=~"forwarding_off|new_pods_get_no_network|pod_network_missing|pod_routing_broken"} # causes that break: pod-network
        labels:
          network: pod

      # The same without other nodes that are down. Those soon serve nothing, and may stay down for days.
      - record: way:pathprobe_critical_finding:present10m
        expr: |
          network:pathprobe_critical_finding:present10m unless (
            network:pathprobe_critical_finding:present10m{cause="node_unreachable", subject!="cluster"}
            unless on (cluster, source_node, subject) label_replace(
              max by (cluster, source_node) (network:pathprobe_critical_finding:present10m), "subject", "$1", "source_node", "(.+)"
            )
          )

      # The nodes whose agents Prometheus may not reach, or whose pod agent may not run.
      - record: node:pathprobe_cut_off:present10m
        expr: |
          max by (cluster, node, network) (
            label_replace(network:pathprobe_critical_finding:present10m, "node", "$1", "subject", "(.+)")
          )
      # The same where it may be any node. Which side of a partition Prometheus is on is unknown.
      - record: cluster:pathprobe_cut_off:present10m
        expr: |
          max by (cluster, network) (
            network:pathprobe_critical_finding:present10m{subject="cluster"}
            or network:pathprobe_critical_finding:present10m{cause="zone_partition"}
          )

      # In a large cluster, most workers leave the finding about a shared target to a peer.
      - record: large_cluster:pathprobe_critical_finding:present10m
        expr: |
          max by (cluster, cause) (node:pathprobe_critical_finding:present10m)
          and on (cluster) cluster:pathprobe_agents:count > 200

      # A path such as `bulk` has no probe in some 5 minutes. It keeps its last ratio, or its alert would start over.
      - record: node:pathprobe_success:latest
        expr: |
          node:pathprobe_success:ratio_rate5m
          or last_over_time(node:pathprobe_success:ratio_rate5m[10m])
            and on (cluster, source_node, variant, path, family) pathprobe_probes_total

      # The ratios that a finding explains: those of the paths that its cause can break, on the nodes that report it.
      - record: node:pathprobe_success:explained
        expr: |
          node:pathprobe_success:latest
            and on (cluster, source_node) way:pathprobe_critical_finding:present10m{network="node"}
          or node:pathprobe_success:latest{path=~"api_endpoint|node_ip|pod|mtu|bulk|kubelet|node_port"} # paths that need: node
            and on (cluster, source_node) network:pathprobe_critical_finding:present10m{network="node"}
          or node:pathprobe_success:latest
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause="unexplained"}
          or (
            node:pathprobe_success:latest
            unless node:pathprobe_success:latest{variant="host", path=~"service_vip|api_endpoint|hairpin|node_ip|kubelet"} # paths that do not need: pod-network
          ) and on (cluster, source_node) network:pathprobe_critical_finding:present10m{network="pod"}
          or node:pathprobe_success:latest{path=~"service_vip|dns|service|service_hairpin|custom|service_backend|dns_pair|dns_upstream|dns_search|dns_fresh|node_port|application"} # paths that need: service-proxy
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause=~"bridge_netfilter_off|host_to_service_broken|service_proxy_broken"} # causes that break: service-proxy
          or node:pathprobe_success:latest{path=~"service_vip|api_endpoint|hairpin|kubelet"} # paths that need: api
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause=~"api_certificate_invalid|api_server_not_ready|api_server_unreachable|api_slow|api_unreachable_from_pods|hairpin_redirect_missing|load_balancer_hairpin"} # causes that break: api
          or node:pathprobe_success:latest{path=~"dns|dns_endpoint|custom|dns_pair|dns_upstream|dns_search|dns_fresh|application"} # paths that need: dns
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause=~"dns_down|dns_paired_queries_lost|dns_replica_failing|dns_slow|dns_stale|dns_upstream_failing|dns_wrong_answer"} # causes that break: dns
          or node:pathprobe_success:latest{path=~"service|custom|service_backend|node_port"} # paths that need: user-targets
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause=~"custom_check_failing|pod_egress_broken"} # causes that break: user-targets
          or node:pathprobe_success:latest{path=~"service_vip|api_endpoint|hairpin|kubelet"} # paths that need: api
            and on (cluster) large_cluster:pathprobe_critical_finding:present10m{cause=~"api_certificate_invalid|api_server_not_ready|api_server_unreachable|api_slow|api_unreachable_from_pods|hairpin_redirect_missing|load_balancer_hairpin"} # causes that break: api
          or node:pathprobe_success:latest{path=~"dns|dns_endpoint|custom|dns_pair|dns_upstream|dns_search|dns_fresh|application"} # paths that need: dns
            and on (cluster) large_cluster:pathprobe_critical_finding:present10m{cause=~"dns_down|dns_paired_queries_lost|dns_replica_failing|dns_slow|dns_stale|dns_upstream_failing|dns_wrong_answer"} # causes that break: dns
          or node:pathprobe_success:latest{path=~"service|custom|service_backend|node_port"} # paths that need: user-targets
            and on (cluster) large_cluster:pathprobe_critical_finding:present10m{cause=~"custom_check_failing|pod_egress_broken"} # causes that break: user-targets
          or node:pathprobe_success:latest{path=~"mtu|bulk"} # paths that need: large-packets
            and on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause=~"bulk_transfer_broken|mtu_black_hole"} # causes that break: large-packets
          or node:pathprobe_success:latest
            and on (cluster, source_node, path) label_replace(
              node:pathprobe_critical_finding:present10m{cause=~"aggregated_api_unreachable|kubelet_unreachable|node_port_blocked|service_hairpin_broken|webhook_unreachable"}, # causes that break: own-path
              "path", "$1", "cause", "(.+)_[a-z]+"
            )

      # A finding's cover lasts 10 minutes and `for` 10 more, which is longer than any ratio remembers its outage.
      - alert: PathprobeLowSuccessRatio
        # One lost probe is a low ratio where probes are rare. `increase` extrapolates, so two are "over 1.5".
        expr: |
          node:pathprobe_success:latest{path!~"idle|workloads|application"} < 0.95 # paths that have no ratio alert
          and on (cluster, source_node, variant, path, family)
            sum by (cluster, source_node, variant, path, family) (increase(pathprobe_probes_failed_total[30m])) > 1.5
          unless node:pathprobe_success:explained
        for: 10m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of {{ $labels.path }} probes pass from the {{ $labels.variant }} agent
            on {{ $labels.source_node }}, and no critical finding explains it
          runbook_url: docs/runbook.md#pathprobelowsuccessratio

      - alert: PathprobeAgentDown
        # The second line finds agents that are scraped under another job name.
        expr: |
          (
            up{job="pathprobe"} == 0
            or (up == 0 and on (cluster, job, instance) last_over_time(pathprobe_build_info[1h]))
          )
          unless on (cluster, node) node:pathprobe_cut_off:present10m{network="node"}
          unless on (cluster) cluster:pathprobe_cut_off:present10m{network="node"}
          unless (up{component!="host"} == 0 and on (cluster, node) node:pathprobe_cut_off:present10m)
          unless (up{component!="host"} == 0 and on (cluster) cluster:pathprobe_cut_off:present10m)
        for: 5m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: Prometheus cannot scrape the pathprobe agent at {{ $labels.instance }}{{ with $labels.node }} on {{ . }}{{ end }}
          runbook_url: docs/runbook.md#pathprobeagentdown

      - alert: PathprobeVariantMissing
        # Fewer variants than the cluster as a whole has, so an install with only one is quiet.
        expr: |
          count by (cluster, source_node) (count by (cluster, source_node, variant) (pathprobe_build_info))
            < on (cluster) group_left () count by (cluster) (count by (cluster, variant) (pathprobe_build_info))
          unless on (cluster, source_node) label_replace(up{job="pathprobe"} == 0, "source_node", "$1", "node", "(.+)")
          unless on (cluster, source_node) label_replace(node:pathprobe_cut_off:present10m, "source_node", "$1", "node", "(.+)")
          unless on (cluster) cluster:pathprobe_cut_off:present10m
        for: 10m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: '{{ $labels.source_node }} runs only one of the two pathprobe agents'
          runbook_url: docs/runbook.md#pathprobevariantmissing

      - alert: PathprobeAbsent
        # Among several clusters, one can be missed only for having been there.
        expr: |
          (max_over_time(cluster:pathprobe_agents:count{cluster!=""}[1d]) unless on (cluster) pathprobe_build_info)
            unless on (cluster) up{job="pathprobe"}
          or on () (absent(pathprobe_build_info) unless on () up{job="pathprobe"})
        for: 10m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: Prometheus knows of no pathprobe agent{{ with $labels.cluster }} in {{ . }}{{ end }}, so no network fault will page
          runbook_url: docs/runbook.md#pathprobeabsent

      - alert: PathprobeInventoryStale
        # It is explained where the node itself reports a fault on its way to the API.
        expr: |
          count by (cluster) (
            max by (cluster, source_node) (pathprobe_inventory_stale) == 1
            unless on (cluster, source_node) way:pathprobe_critical_finding:present10m
            unless on (cluster, source_node)
              node:pathprobe_critical_finding:present10m{cause=~"api_certificate_invalid|api_server_not_ready|api_server_unreachable|api_slow|api_unreachable_from_pods|hairpin_redirect_missing|load_balancer_hairpin"} # causes that break: api
            unless on (cluster, source_node) node:pathprobe_critical_finding:present10m{cause="service_proxy_broken"}
          )
        for: 10m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: pathprobe works from a stale inventory on {{ $value }} node(s)
          runbook_url: docs/runbook.md#pathprobeinventorystale

      - alert: PathprobeApiCertificateExpiring
        expr: |
          min by (cluster) (pathprobe_api_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
          unless on (cluster) pathprobe_finding{cause="api_certificate_invalid", severity="critical"}
        for: 15m
        labels:
          severity: warning
          namespace: pathprobe
        annotations:
          summary: An API server's certificate expires in {{ $value | humanizeDuration }}
          runbook_url: docs/runbook.md#pathprobeapicertificateexpiring
