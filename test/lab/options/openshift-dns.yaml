# Cluster DNS under OpenShift's names, with a replica on every node. After openshift/cluster-dns-operator:
# pkg/operator/controller/names.go and pkg/manifests/assets/dns/service.yaml.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-dns}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: dns, namespace: openshift-dns}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: openshift-dns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: dns, namespace: openshift-dns}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dns-default, namespace: openshift-dns}
data:
  Corefile: |
    .:5353 {
      errors
      ready
      health {
        lameduck 9s
      }
      kubernetes cluster.local in-addr.arpa ip6.arpa
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-default, namespace: openshift-dns, labels: {dns.operator.openshift.io/owning-dns: default}}
spec:
  selector: {matchLabels: {dns.operator.openshift.io/daemonset-dns: default}}
  template:
    metadata: {labels: {dns.operator.openshift.io/daemonset-dns: default}}
    spec:
      serviceAccountName: dns
      dnsPolicy: Default
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      containers:
        - name: dns
          image: lab.local/system:1
          imagePullPolicy: Never
          command: [/bin/coredns, -conf, /etc/coredns/Corefile]
          ports: [{name: dns, containerPort: 5353, protocol: UDP}, {name: dns-tcp, containerPort: 5353, protocol: TCP}]
          readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 2}
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: dns-default}}]
---
apiVersion: v1
kind: Service
metadata: {name: dns-default, namespace: openshift-dns, labels: {dns.operator.openshift.io/owning-dns: default}}
spec:
  clusterIP: 10.96.0.10
  selector: {dns.operator.openshift.io/daemonset-dns: default}
  ports:
    - {name: dns, port: 53, targetPort: dns, protocol: UDP}
    - {name: dns-tcp, port: 53, targetPort: dns-tcp, protocol: TCP}
    - {name: metrics, port: 9154, targetPort: metrics, protocol: TCP}
