import { onThisNetwork, profileSuite } from './profile-suite.ts';
import { workloadFault } from './workload-scenarios.ts';

// Like Calico with BGP and no tunnel, with 80 ms between the zones.

profileSuite({
  env: { LAB_PROFILE: 'calico-bgp', LAB_ZONE_DELAY: '80' },
  platform: { plugin: 'calico', bridge: false, proxy: 'iptables', dnsService: 'kube-system/kube-dns' },
  unfitting: /bridge|router|route table|tunnel/,
  scenarios: [
    onThisNetwork('pods-cannot-reach-api'),
    onThisNetwork('apiserver-loses-etcd'),
    onThisNetwork('cloud-routes-missing', { says: /Calico's routes.*TCP 179/ }),
    onThisNetwork('redirect-4443'),
    onThisNetwork('tainted-node-without-cni', { says: /dedicated=ingress.*kube-system\/calico-node/ }),
    onThisNetwork('mtu-black-hole'),
    onThisNetwork('one-dns-replica-mute'),
    workloadFault('server-route-lost'),
  ],
});
