# The five main paths alone: helm install ... --values manifests/chart/values-five-paths.yaml
# They are the API's Service VIP, node addresses, the hairpin, cluster DNS, and pods on other nodes.
# The chart leaves out the rights and the Service that only the other paths need.

settings:
  # api_endpoint and dns_endpoint stay on. They go straight to the servers behind the two VIPs, and without them a
  # broken Service proxy, or one dead replica, would be reported as an outage of the API or of DNS.
  disable:
    - aggregated_api
    - application
    - bulk
    - custom
    - dns_fresh
    - dns_pair
    - dns_search
    - dns_upstream
    - idle
    - kubelet
    - mtu
    - new_pods
    - node_port
    - service
    - service_backend
    - service_hairpin
    - webhook
    - workloads
  ownService: false
  annotations: false

# rbac.readWorkloads stays on, to tell a NetworkPolicy that keeps the nodes from DNS from an outage. If no policy
# selects the DNS pods, turn it off too: findings then lose only their lines about the proxy's and the plugin's pods.
