import { onThisNetwork, profileSuite } from './profile-suite.ts';
import { OVERLAY_BLOCKED, replicaOn, TUNNEL_DELETED } from './scenarios.ts';
import { workloadFault } from './workload-scenarios.ts';

// Like Calico over VXLAN, with DNS as OpenShift runs it.

profileSuite({
  env: { LAB_PROFILE: 'calico-vxlan', LAB_DNS: 'openshift' },
  platform: {
    plugin: 'calico',
    bridge: false,
    tunnel: { kind: 'vxlan', device: 'vxlan.calico' },
    proxy: 'iptables',
    dnsService: 'openshift-dns/dns-default',
  },
  unfitting: /bridge|router|route table|BGP|kube-dns/,
  scenarios: [
    onThisNetwork('pods-cannot-reach-api'),
    onThisNetwork('apiserver-loses-etcd'),
    onThisNetwork('redirect-4443'),
    onThisNetwork('tainted-node-without-cni', { says: /dedicated=ingress.*kube-system\/calico-node/ }),
    { ...OVERLAY_BLOCKED, says: /vxlan(-v6)?\.calico tunnel.*udp port 4789/ },
    { ...TUNNEL_DELETED, says: /tunnel device vxlan\.calico has gone/ },
    onThisNetwork('mtu-black-hole', { says: /1(330|350|400) bytes/ }),
    onThisNetwork('one-dns-replica-mute', {
      subjects: replicaOn('w2', 'openshift-dns', 'dns.operator.openshift.io/daemonset-dns=default'),
      says: /-n openshift-dns logs/,
    }),
    workloadFault('stale-service-backend'),
  ],
});
