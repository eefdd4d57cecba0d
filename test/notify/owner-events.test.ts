import { expect, onTestFinished, test } from 'vitest';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { Events } from '../../src/notify/events.ts';
import { OwnerEvents } from '../../src/notify/owner-events.ts';
import { Writer } from '../../src/notify/writer.ts';
import { cluster, finding, pass, withVirtualClock } from './support.ts';

withVirtualClock();

/** No node hears another, as the probers of a large cluster do not. */
function start({ names = ['n1', 'n2', 'n3'], leftOpen = () => [] } = {}) {
  const writers = new Map();
  onTestFinished(() => writers.forEach((writer) => writer.stop()));
  const jobFor = (witness) => {
    const { node } = witness.inventory();
    writers.get(node)?.stop();
    writers.set(node, new Writer(witness, new Events(witness, leftOpen)));
    return new OwnerEvents(witness, leftOpen);
  };
  return cluster(names, jobFor, { hears: () => false });
}

const failing = (name = 'web', namespace = 'shop') =>
  finding('ingress_failing', `${namespace}/ingress/${name}`, {
    subjectKind: 'check',
    evidence: ['A line that is not for the Event'],
    owner: { namespace, object: { kind: 'Ingress', name, uid: 'u1' } },
  });

const stored = ({ objects }) => [...objects.values()].filter(({ kind }) => kind === 'Event');
const told = (api) =>
  stored(api)
    .map(
      ({ reason, metadata, involvedObject, count }) =>
        `${metadata.namespace} ${involvedObject.kind} ${reason} ${count}`,
    )
    .sort();
const STARTED = ['shop Ingress IngressFailing 1'];
const ENDED = [...STARTED, 'shop Ingress IngressFailingEnded 1'];

test('an application has one start and one end on its object, and the last prober tells the end', async () => {
  const { api, nodes, everywhere } = start();
  nodes.n1.findings = [failing()];
  await pass(30);
  everywhere(() => [failing()]);
  await pass(30);
  expect(stored(api)).toMatchObject([
    {
      involvedObject: { apiVersion: 'networking.k8s.io/v1', namespace: 'shop', name: 'web', uid: 'u1' },
      message: expect.stringMatching(/status -n shop\)$/),
    },
  ]);
  expect(JSON.stringify(stored(api))).not.toContain('not for the Event');
  nodes.n1.findings = nodes.n3.findings = [];
  await pass(2 * 3600);
  expect(told(api)).toEqual(STARTED);
  nodes.n2.findings = [];
  await pass(600);
  expect(told(api)).toEqual(ENDED);
});

test("a check's end too waits for probers that are not each other's peers", async () => {
  const { api, nodes, everywhere } = start();
  everywhere(() => [finding('custom_check_failing', 'db', { subjectKind: 'check' })]);
  await pass(30);
  nodes.n1.findings = [];
  await pass(60);
  expect(stored(api)).toHaveLength(1);
  everywhere(() => []);
  await pass(30);
  expect(stored(api)).toHaveLength(2);
});

test('a prober that loses the finding and gets it back still keeps the end from being told', async () => {
  const { api, nodes, everywhere } = start();
  for (const findings of [[failing()], [], [failing()]]) {
    everywhere((node) => (node === 'n1' ? findings : [failing()]));
    await pass(30);
  }
  nodes.n2.findings = nodes.n3.findings = [];
  await pass(900);
  expect(told(api)).toEqual(STARTED);
});

test('a prober that vanishes only delays the end', async () => {
  const { api, nodes, everywhere } = start();
  everywhere(() => [failing()]);
  await pass(30);
  nodes.n2.writer.stop();
  everywhere(() => []);
  await pass(50 * 60);
  expect(told(api)).toEqual(ENDED);
});

test("a restart of the only prober's agents tells no end, and the new agent ends what is over", async () => {
  const record = { ...failing(), owner: { namespace: 'shop' }, open: true };
  const { api, nodes, restart } = start({ names: ['n1'], leftOpen: () => [{ ...record, end: Date.now() }] });
  nodes.n1.findings = [failing()];
  await pass(30);
  Object.assign(nodes.n1, { findings: [], isAfterRestart: true });
  await pass(80);
  restart('n1');
  await pass(80);
  expect(told(api)).toEqual(STARTED);
  nodes.n1.isAfterRestart = false;
  await pass(30);
  expect(told(api)).toEqual(ENDED);
});

test.each(['closedNamespace', 'unreadableNamespace'])('the Events of a %s go on the DaemonSet', async (refusal) => {
  const { api, everywhere } = start();
  api[refusal] = 'shop';
  everywhere(() => [failing()]);
  await pass(60);
  everywhere(() => []);
  await pass(60);
  expect(told(api)).toEqual(['pathprobe DaemonSet IngressFailing 1', 'pathprobe DaemonSet IngressFailingEnded 1']);
});

test("a policy's Event has its uid, and the one on the DaemonSet keeps the owner for a recall", async () => {
  const { api, nodes } = start();
  const owner = { namespace: 'shop', object: { kind: 'NetworkPolicy', name: 'typo' } };
  api.put('/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies', { items: [{ metadata: { uid: 'u2' } }] });
  nodes.n1.findings = [finding('policy_blocks_traffic', 'shop/typo', { subjectKind: 'policy', owner })];
  await pass(30);
  const on = (kind) => stored(api).find(({ involvedObject }) => involvedObject.kind === kind);
  expect(on('NetworkPolicy').involvedObject).toMatchObject({ name: 'typo', uid: 'u2' });
  expect(JSON.parse(on('DaemonSet').metadata.annotations['pathprobe.io/owner'])).toEqual(owner);
});

test("an Event that a team has spoilt holds up no other team's", async () => {
  const { api, nodes } = start();
  nodes.n1.findings = [failing()];
  await pass(30);
  const [[path]] = api.objects;
  api.put(path, { metadata: { annotations: { 'pathprobe.io/seen-by': '[' } } });
  const write = api.write.bind(api);
  api.write = (request) => (request.path.includes('/shop/') ? Promise.reject(new StatusError(422)) : write(request));
  nodes.n1.findings = [failing('web', 'blog')];
  await pass(15);
  expect(told(api)).toEqual(['blog Ingress IngressFailing 1']);
  expect(nodes.n1.writer.problem).toBeUndefined();
});

test("a thousand failing applications keep to the budget, and delay neither the platform's Event nor another team's", async () => {
  const names = Array.from({ length: 100 }, (_, index) => `n${index}`);
  const { api, nodes } = start({ names });
  for (let index = 0; index < 1000; index++)
    for (let prober = 0; prober < 6; prober++)
      nodes[`n${(index + 7 * prober) % 100}`].findings.push(failing(`a${index}`));
  await pass(60);
  const before = api.requests;
  nodes.n1.findings.push(finding('forwarding_off', 'n1'), failing('web', 'blog'));
  await pass(60);
  expect(told(api)).toEqual(expect.arrayContaining(['default Node ForwardingOff 1', 'blog Ingress IngressFailing 1']));
  expect(api.requests - before).toBeLessThan(16 * 60);
}, 60_000);
