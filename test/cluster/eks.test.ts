import { expect, test } from 'vitest';
import { helmTest, plugin } from './gates.ts';
import { checksOn, eventually, NODES, where } from './lab.ts';
import { onThisNetwork, profileSuite } from './profile-suite.ts';
import { healthy } from './replay.ts';
import { unseenOf } from './scenarios.ts';
import { workloadFault } from './workload-scenarios.ts';

// Like EKS, with NodeLocal DNS. No API server is on a node, so there is no redirect. Pods need no tunnel and no routes.

profileSuite({
  env: { LAB_PROFILE: 'eks', LAB_NODE_LOCAL_DNS: '1' },
  platform: {
    plugin: 'aws-vpc-cni',
    bridge: false,
    proxy: 'iptables',
    dnsCache: '10.96.0.10',
    dnsService: 'kube-system/kube-dns',
  },
  notChecked: ['node_ip icmp ipv4', 'node_ip udp ipv4', 'pod icmp ipv4', 'pod udp ipv4'],
  unfitting: /bridge|tunnel|BGP/,
  scenarios: [
    onThisNetwork('pods-cannot-reach-api'),
    onThisNetwork('apiserver-loses-etcd', { subjects: async () => ['cluster'], says: /10\.240\.2\.13.*failed: etcd/ }),
    onThisNetwork('tainted-node-without-cni', { says: /dedicated=ingress.*kube-system\/aws-node/ }),
    onThisNetwork('mtu-black-hole', { says: /more than 1500 bytes.*MTU 9001/ }),
    onThisNetwork('one-dns-replica-mute'),
    { ...unseenOf('kubelet-port-blocked'), says: /The API server cannot reach the kubelet on w2/ },
    workloadFault('secondary-nic-rules-lost', { says: /\b1536\b/ }),
  ],
});

test('the MTU is tested over TCP', () =>
  eventually(async () => {
    const mtu = where(await checksOn(NODES), { path: 'mtu', counted: true });
    expect(mtu.map(({ protocol }) => protocol)).toEqual(Array(80).fill('tcp'));
  }));

test('status works though the API servers cannot reach pod ports, and helm test passes', async () => {
  await healthy();
  expect(await plugin('status')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^OK [^]*NOT CHECKED[^]*UDP port 9474/),
  });
  expect(await helmTest()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^OK /m) });
});
