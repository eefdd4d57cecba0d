import { expect, test } from 'vitest';
import { choosePod, parsePod } from '../../src/cli/trace-pod.ts';
import { apiOf, pod } from '../trace/world.ts';
import { captureOutput } from './status-api.ts';

function member(name, ready, metadata = {}) {
  const json = pod('shop', name, { app: 'web' }, '10.244.1.5');
  const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False' }];
  return { ...json, metadata: { ...json.metadata, ...metadata }, status: { ...json.status, conditions } };
}
const workload = { spec: { selector: { matchLabels: { app: 'web' } } } };
const OBJECTS = {
  '/namespaces/shop/pods/web-0': member('web-0', true),
  '/namespaces/ds/pods/notebook': pod('ds', 'notebook', {}, '10.244.1.6'),
  '/namespaces/shop/deployments/web': workload,
  '/namespaces/shop/statefulsets/db': workload,
  '/namespaces/shop/daemonsets/agent': workload,
  '/namespaces/shop/pods': [
    member('starting', false),
    member('leaving', true, { deletionTimestamp: '2027-01-01T00:00:00Z' }),
    member('serving', true),
  ],
};
const chosen = async (text, objects = {}) =>
  (await choosePod(parsePod(text), 'shop', apiOf({ ...OBJECTS, ...objects }))).metadata.name;

test.each([
  ['web-0', 'web-0'],
  ['pod/web-0', 'web-0'],
  ['deployment.apps/web', 'serving'],
  ['sts/db', 'serving'],
  ['ds/agent', 'serving'],
  // A namespace that is spelt like a kind.
  ['ds/notebook', 'notebook'],
])('%s is the pod %s', async (text, name) => {
  captureOutput();
  expect(await chosen(text)).toBe(name);
});

test('only some forms name a namespace', () => {
  const forms = ['shop/web-0', 'shop/deploy/web', 'deploy/web', 'web-0'];
  expect(forms.map((text) => parsePod(text).namespace)).toEqual(['shop', 'shop', undefined, undefined]);
});

test("it asks with the workload's whole selector, and says which pod it chose", async () => {
  const matchExpressions = [
    { key: 'track', operator: 'NotIn', values: ['canary', 'test'] },
    { key: 'old', operator: 'DoesNotExist' },
  ];
  const selector = { ...workload.spec.selector, matchExpressions };
  const api = apiOf({ ...OBJECTS, '/namespaces/shop/deployments/web': { spec: { selector } } });
  const asked = [];
  const output = captureOutput();
  await choosePod(parsePod('deploy/web'), 'shop', (path) => asked.push(path) && api(path));
  expect(new URLSearchParams(asked[1].split('?')[1]).get('labelSelector')).toBe(
    'app=web,track notin (canary,test),!old',
  );
  expect(output.stderr).toBe('Chose the pod serving of Deployment shop/web.\n');
});

test.each([
  ['deploy/wbe', {}, 'there is no Deployment wbe in the namespace shop'],
  ['deploy/web', { '/namespaces/shop/pods': [] }, 'Deployment shop/web has no running pod'],
  ['deploy/web', { '/namespaces/shop/pods': [member('starting', false)] }, 'anyway, give pod/starting'],
  ['deploy/web', { '/namespaces/shop/pods': 'forbidden' }, 'cannot list the pods of Deployment shop/web, so name one'],
])('%s with %j is refused', (text, objects, why) => expect(chosen(text, objects)).rejects.toThrow(why));
