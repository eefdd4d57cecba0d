import { expect, test } from 'vitest';
import { dnsReplicas } from '../../src/diagnosis/rules/dns.ts';
import { NEVER } from '../../src/model/observation.ts';
import { inventoryOf } from '../support/plan-input.ts';

const UP = { state: 'up', streak: 0, okAge: 300, troubleAge: NEVER };
const DOWN = { state: 'down', streak: 8, okAge: 9000, troubleAge: 8000, reason: 'timeout' };
const replica = (target, variant, health) => ({
  variant,
  path: 'dns_endpoint',
  target,
  node: `under-${target}`,
  address: '10.4.0.1',
  port: 53,
  protocol: 'udp',
  family: 'ipv4',
  matters: true,
  tried: 6,
  lost: 0,
  ...health,
});

function holdWith(fromPod) {
  const observations = [
    replica('a', 'host', DOWN),
    replica('a', 'pod', fromPod),
    replica('b', 'host', UP),
    replica('b', 'pod', UP),
  ];
  const [verdict] = dnsReplicas(
    { inventory: inventoryOf(5, 'n4'), settings: { dnsNamespace: 'kube-system' }, observations },
    observations,
  );
  expect(verdict).toMatchObject({ cause: 'dns_replica_failing', subject: 'a' });
  return verdict.holdMs;
}

test('a replica that still answers pods is not blamed while the agent beside it may be restarting', () => {
  expect(holdWith(UP)).toBeGreaterThan(60_000);
  expect(holdWith(DOWN)).toBeUndefined();
});
