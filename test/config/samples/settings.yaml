version: 1
nodeName: cp1
nodeIps:
  - 10.0.0.11
  - fd00::11
interval: 2s
window: 1m30s
peers: 12
icmp: false
hairpin: "on"
hairpinPort: 8443
apiLoadBalancer: "[fd00::100]:6443"
dnsNames:
  - registry.example.com
services:
  - shop/cart:8080
  - name: shop/search:http
    severity: warning
apiConnectBudget: 2500
custom:
  - name: database
    type: tcp
    host: db.example.com
    port: 5432
    variant: pod
    mustFail: true
  - name: billing
    type: http
    url: https://billing.example.com/health
    expectStatus:
      - 200
      - 401
    caFile: /etc/pathprobe/corp.pem
    cron: "*/5 * * * *"
    severity: warning
    timeout: 3s
    method: POST
    headers:
      X-Api-Key: k-123
    expectText: all good
    labels:
      team: payments
  - name: corp-dns
    type: dns
    query: git.example.com
    server: 10.0.0.2
    expect:
      - 10.0.7.7
  - name: gateway
    type: icmp
    host: 10.0.0.1
    interval: 30s
