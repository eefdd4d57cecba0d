version: 1
nodes:
  - name: cp1
    zone: a
    controlPlane: true
    host:
      addresses:
        - 10.0.0.11
        - fd00::11
    pod: 10.244.1.5
  - name: w1
    zone: b
    host:
      addresses: 10.0.0.21
      echoPort: 19474
      httpPort: 19473
api:
  vip: 10.96.0.1:443
  endpoints:
    - 10.0.0.11:6443
    - address: fd00::12
      port: 6443
  serverName: kubernetes
dns:
  clusterDomain: corp.local
  nameservers:
    - 10.96.0.10
    - "[fd00:96::a]:5353"
  replicas:
    - pod: coredns-1
      node: w1
      address: 10.244.2.3
services:
  - name: shop/cart:8080
    clusterIps: 10.96.4.4
    nodePort: 30080
