# The caches of node-local-dns.sh. A node with the label lab/dns-cache-dead has none.
apiVersion: v1
kind: ConfigMap
metadata: {name: node-local-dns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
      errors
      cache 30
      forward . 10.96.0.11 {
        force_tcp
      }
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-local-dns, namespace: kube-system, labels: {k8s-app: node-local-dns}}
spec:
  selector: {matchLabels: {k8s-app: node-local-dns}}
  template:
    metadata: {labels: {k8s-app: node-local-dns}}
    spec:
      hostNetwork: true
      dnsPolicy: Default
      automountServiceAccountToken: false
      tolerations: [{operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: lab/dns-cache-dead, operator: DoesNotExist}]}]
      containers:
        - name: node-cache
          image: lab.local/system:1
          imagePullPolicy: Never
          command: [/bin/coredns, -conf, /etc/coredns/Corefile]
          readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 2}
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: node-local-dns}}]
