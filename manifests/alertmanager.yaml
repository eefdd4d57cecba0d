# A whole alertmanager.yml. Give the receivers your own addresses, or copy the inner route into your configuration.
route:
  receiver: tickets
  routes:
    - matchers: ['alertname =~ "Pathprobe.*"']
      # Many nodes with one cause are one notification, and a check with labels has its own.
      # Use the name of your own cluster label.
      group_by: [alertname, cluster, cause, check]
      # Longer than a scrape interval, so that every node of an incident is in its first notification.
      group_wait: 20s
      # How long a further subject waits. With the default of 5m, a short incident is never delivered.
      group_interval: 20s
      repeat_interval: 4h
      routes:
        # Keep this first, so that no annotation can reach the pager.
        - matchers: ['alertname = "PathprobeApplication"']
          # By all labels, which are the namespace, the team's own and the subject.
          group_by: ['...']
          receiver: teams
          routes:
            # Anyone can write `team=payments` in an annotation, so match the namespace too:
            # - matchers: ['namespace = "shop"', 'team = "payments"']
            #   receiver: payments
        # A check with `labels: {team: payments}` goes to that team:
        # - matchers: ['team = "payments"']
        #   receiver: payments
        - matchers: ['severity = "critical"']
          receiver: pager
receivers:
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:9095/tickets
        send_resolved: true
  - name: teams
    webhook_configs:
      - url: http://127.0.0.1:9095/teams
        send_resolved: true
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:9095/pager
        send_resolved: true
