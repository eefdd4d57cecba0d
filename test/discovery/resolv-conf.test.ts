import { expect, test } from 'vitest';
import { readResolvConf } from '../../src/net/resolv-conf.ts';
import { scratchFiles } from '../config/scratch.ts';

const write = scratchFiles();

test.each([
  [
    'a pod',
    'search shop.svc.cluster.local svc.cluster.local cluster.local\nnameserver 10.96.0.10\noptions ndots:5\n',
    ['10.96.0.10'],
    'cluster.local',
  ],
  ['a namespace named svc', 'search svc.svc.corp.example svc.corp.example corp.example', [], 'corp.example'],
  ["a node's own svc domain first", 'search svc.office.example a.svc.k8s. svc.k8s. k8s.', [], 'k8s'],
  [
    'both comment styles',
    '# nameserver 10.0.0.1\n;nameserver 10.0.0.2\nnameserver 10.0.0.3 # ours\nnameserver\t10.0.0.4;old',
    ['10.0.0.3', '10.0.0.4'],
    undefined,
  ],
  ['domain after search', 'search svc.one\ndomain a.svc.two', [], 'two'],
  ['search after domain', 'domain a.svc.two\nsearch office.example', [], undefined],
  ['scoped IPv6', 'nameserver FE80:0::1%eth0\nnameserver fd00:0::a', ['fe80::1%eth0', 'fd00::a'], undefined],
  [
    'more than three',
    [1, 'x', 2, 3, 4].map((n) => `nameserver 10.0.0.${n}`).join('\n'),
    ['10.0.0.1', '10.0.0.2', '10.0.0.3'],
    undefined,
  ],
  [
    'a BOM, CRLF and a repeat',
    '\uFEFFnameserver 10.0.0.1\r\nnameserver 10.0.0.1\r\nsearch svc.k8s\r\n',
    ['10.0.0.1'],
    'k8s',
  ],
  ['none', 'search .\nnameserver\n', [], undefined],
])('%s', (_, text, addresses, clusterDomain) => {
  expect(readResolvConf(write('resolv.conf', text))).toMatchObject({
    nameservers: addresses.map((address) => ({ address, port: 53 })),
    clusterDomain,
  });
});

test('a missing file names no server', () => {
  expect(readResolvConf('/no/such/file')).toMatchObject({ nameservers: [], clusterDomain: undefined });
});
