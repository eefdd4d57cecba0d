import { expect, test } from 'vitest';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { readOpenIncidents, readOpenIncidentsOf } from '../../src/discovery/open-incidents.ts';

const event = (name, minute, message) => ({
  metadata: { name },
  involvedObject: { kind: 'DaemonSet' },
  source: { component: 'pathprobe', host: 'w1' },
  message,
  lastTimestamp: `2030-01-01T00:0${minute}:00Z`,
});
const start = (cause, subject, minute, summary = 'It fails.', name = cause) =>
  event(`${name}.start`, minute, `${summary} (warning finding ${cause} of ${subject}; run kubectl pathprobe status)`);

const read = (...items) => readIn('pathprobe', items);

/** Only this namespace may be read. */
function readIn(namespace, items) {
  const get = async ({ path }) => {
    if (!path.includes(`/${namespace}/`)) throw new StatusError(403);
    return { metadata: { resourceVersion: '1' }, items };
  };
  return readOpenIncidents({
    client: { get },
    settings: { namespace: 'pathprobe', dnsNamespace: 'kube-system' },
    inventory: { agents: [{ node: 'w1', zone: 'b' }], dns: { replicas: [] } },
    nameOf: ({ cause }) => cause,
  });
}

test('an incident is open if its start is later than its end', async () => {
  const incidents = await read(
    start('dns_down', 'cluster', 1),
    event('dns_down.end', 2, 'ended'),
    start('link_broken', 'w1,w2', 3),
    event('link_broken.end', 2, 'ended'),
  );
  expect(incidents).toMatchObject([{ cause: 'link_broken', subject: 'w1,w2', subjectKind: 'link', writer: 'w1' }]);
});

test.each([
  ['0.4 ms', 0.4],
  ['1.2 s', 1200],
])('a slow path has its usual time of %s', async (usual, usualMs) => {
  const summary = `The network is slow: all of the round trips take up to 3.0 s, where ${usual} is usual.`;
  expect(await read(start('network_slow', 'b', 1, summary))).toMatchObject([{ subjectKind: 'zone', usualMs }]);
});

test("another install's Events, and those of another form, are left out", async () => {
  expect(
    await read(start('dns_down', 'cluster', 1, 'It fails.', 'other'), event('dns_down.start', 1, 'hello')),
  ).toEqual([]);
});

const owner = { namespace: 'shop', labels: { team: 'payments' } };
const owned = {
  ...start('custom_check_failing', 'shop/pay:80', 1),
  metadata: { name: 'custom_check_failing.start', annotations: { 'pathprobe.io/owner': JSON.stringify(owner) } },
};

test('a recalled incident keeps its team', async () => {
  expect(await read(owned)).toMatchObject([{ subject: 'shop/pay:80', owner }]);
});

test("outside pathprobe's namespace, only the Events that must be there are believed", async () => {
  const on = (kind, told) => ({ ...told, involvedObject: { kind } });
  const events = [
    start('dns_down', 'cluster', 1),
    on('Node', owned),
    on('Node', start('forwarding_off', 'w1', 1)),
    on('Pod', start('dns_replica_failing', 'coredns-1', 1)),
  ];
  expect(await readIn('default', events)).toMatchObject([{ cause: 'forwarding_off' }]);
  expect(await readIn('kube-system', events)).toMatchObject([{ cause: 'dns_replica_failing' }]);
});

test("an application's open incidents are those of its own subject", async () => {
  const subject = 'shop/service/web';
  const items = [
    start('service_failing', subject, 1),
    start('ingress_failing', 'shop/ingress/web', 1),
    start('certificate_expiring', subject, 1),
    event('certificate_expiring.end', 2, 'ended'),
  ];
  const client = { get: async () => ({ metadata: { resourceVersion: '1' }, items }) };
  const open = await readOpenIncidentsOf(
    { namespace: 'shop', name: 'web', subject },
    client,
    AbortSignal.timeout(9000),
  );
  expect(open).toEqual([{ cause: 'service_failing', summary: 'It fails.' }]);
});
