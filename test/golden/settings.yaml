version: 1
dnsNames: [registry.example.com]
custom:
  - { name: database, type: tcp, host: db.example.com, port: 5432 }
  - { name: barred, type: tcp, host: 192.0.2.7, port: 22, variant: pod, mustFail: true }
  - name: billing
    type: http
    url: https://billing.example.com/health
    method: POST
    headers: { X-Team: payments }
    expectStatus: [200, 401]
    expectText: all good
    cron: '*/5 * * * *'
    timeout: 3s
  - { name: shop, type: http, url: 'http://10.3.0.80:8080/' }
  - { name: corp-dns, type: dns, query: git.example.com, server: 192.0.2.53, expect: [192.0.2.8] }
  - { name: own-dns, type: dns, query: web.shop.svc.cluster.local }
  - { name: gateway, type: icmp, host: 192.0.2.1, interval: 30s }
