import { expect, test } from 'vitest';
import { DEPARTED, failing, findingsIn, NOBODY, pod, verdictOn, WORKED } from '../flows.ts';

const visit = (more = {}, owner = pod('gateway')) =>
  failing({
    origin: 'network',
    client: '203.0.113.4',
    destination: { address: '10.1.0.4', port: 8126 },
    backend: undefined,
    reached: 'node',
    ...more,
    names: {
      client: NOBODY,
      server: DEPARTED,
      service: undefined,
      hostPort: { pod: owner, isBackend: false },
      ...more.names,
    },
  });
const unmapped = { outcome: 'refused', names: { server: { kind: 'node', node: 'w1' } } };

test('names the port, the departed address and the pod that should have it', () =>
  expect(findingsIn(visit({ backend: { address: '10.2.4.50', port: 80 } }))).toMatchObject([
    {
      cause: 'host_port_broken',
      subject: 'w1',
      summary: expect.stringMatching(/8126 .* 10\.2\.4\.50:80 .* shop\/gateway/),
    },
  ]));

test('a port that leads nowhere must have worked, and have a ready pod', () => {
  expect(verdictOn(visit({ ...unmapped, worked: WORKED }))).toEqual(['host_port_broken w1 critical']);
  expect(verdictOn(visit(unmapped))).toEqual([]);
  expect(verdictOn(visit({ ...unmapped, worked: WORKED }, pod('gateway', 'w1', { ready: false })))).toEqual([]);
});
