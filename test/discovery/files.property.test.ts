import { isIP } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadSettings } from '../support/settings.ts';
import { parseInventory } from '../../src/discovery/inventory-format.ts';
import { parseResolvConf } from '../../src/net/resolv-conf.ts';
import { damaged, fuzz } from '../config/fuzz.ts';
import { refusal, sample } from '../config/scratch.ts';

test('resolv.conf: the first three servers are found among any comments and options', () => {
  const noise = fc.oneof(
    fc.constantFrom('', 'options ndots:5', 'nameserver nonsense'),
    fc.string().map((text) => `;${text}`),
  );
  fc.assert(
    fc.property(fc.uniqueArray(fc.ipV4()), fc.array(noise), fc.constantFrom('\n', '\r\n'), (servers, lines, end) => {
      const text = servers.flatMap((server) => [...lines, `nameserver ${server}`]).join(end);
      expect(parseResolvConf(text).nameservers.map(({ address }) => address)).toEqual(servers.slice(0, 3));
    }),
    fuzz,
  );
});

test('resolv.conf: a damaged one yields only addresses', () => {
  fc.assert(
    fc.property(damaged('nameserver 10.0.0.1\nnameserver fe80::1%eth0\nsearch a.svc.k8s svc.k8s k8s\n'), (text) => {
      expect(parseResolvConf(text).nameservers.filter(({ address }) => !isIP(address))).toEqual([]);
    }),
    fuzz,
  );
});

test('a damaged inventory is read, or refused in one line that names the file', () => {
  const settings = loadSettings(['--node-name=cp1'], {});
  fc.assert(
    fc.property(damaged(sample('inventory.yaml')), (text) => {
      expect(refusal(() => parseInventory(text, 'nodes.yaml', settings)) ?? 'nodes.yaml').toMatch(
        /^nodes\.yaml\P{Cc}*$/u,
      );
    }),
    fuzz,
  );
});
