import { onThisNetwork, profileSuite } from './profile-suite.ts';
import { OVERLAY_BLOCKED } from './scenarios.ts';
import { workloadFault } from './workload-scenarios.ts';

// Like Cilium's tunnel mode. An overlay needs no routes in the cloud; their counterpart is the blocked port.

profileSuite({
  env: { LAB_PROFILE: 'cilium' },
  platform: {
    plugin: 'cilium',
    bridge: false,
    tunnel: { kind: 'vxlan', device: 'cilium_vxlan' },
    proxy: 'iptables',
    dnsService: 'kube-system/kube-dns',
  },
  notChecked: ['service_hairpin tcp ipv6'],
  unfitting: /bridge|router|route table|BGP/,
  scenarios: [
    onThisNetwork('pods-cannot-reach-api'),
    onThisNetwork('apiserver-loses-etcd'),
    onThisNetwork('redirect-4443'),
    onThisNetwork('tainted-node-without-cni', { says: /dedicated=ingress.*kube-system\/cilium/ }),
    { ...OVERLAY_BLOCKED, says: /cilium_vxlan tunnel.*udp port 8472/ },
    onThisNetwork('mtu-black-hole', { says: /1(350|400) bytes/ }),
    onThisNetwork('one-dns-replica-mute'),
    workloadFault('policy-allows-but-dropped'),
  ],
});
