import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/api_server_not_ready.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { apiServer, apiVip, declines, DOWN, evidenceOf, failingWith, faultAt, nodeStatus, said } from '../builders.ts';

function notReady(details, place = 'api_server cp2') {
  const failing = apiServer('cp2', { protocol: 'https' }, failingWith('not_ready', details));
  const fault = faultAt(place, failing, { failureKinds: FAILURE.serverError });
  return said(cause, fault, evidenceOf([failing, apiServer('cp1'), apiVip()]));
}

test('names the server and the check that fails', () => {
  const { about, summary, next } = notReady({ failedChecks: ['etcd'] });
  expect(about).toBe('critical node cp2');
  expect(summary).toContain('failed: etcd');
  expect(next).toMatch(/--server https:..10.1.0.2:6443 .*--raw '.readyz[^]*kube-apiserver-cp2/);
});

test("one server's restart is a warning that can escalate, and that of all is critical", () => {
  const restart = { failedChecks: ['shutdown'] };
  expect(notReady(restart)).toMatchObject({ about: 'warning node cp2', escalateAfterMs: expect.any(Number) });
  expect(notReady(restart, 'all_api_servers').about).toBe('critical cluster cluster');
});

test.each([
  [{ status: 401 }, 'signing keys'],
  [{ status: 429 }, 'answers 429'],
  [undefined, 'does not answer that it is ready'],
])('puts %o into words', (details, words) => expect(notReady(details).summary).toContain(words));

test('declines a server that is silent', () => {
  expect(declines(cause, faultAt('api_server cp2', apiServer('cp2', DOWN)))).toBe(true);
});

test.each([
  ['k3s', 'chroot /host journalctl --no-pager -u k3s -n 50'],
  ['openshift', 'kubectl -n openshift-kube-apiserver logs'],
])("finds the server's log on %s", (distribution, expected) => {
  const failing = apiServer('cp2', { protocol: 'https' }, failingWith('not_ready'));
  const evidence = evidenceOf([failing, apiServer('cp1')], {
    inventory: { nodes: [nodeStatus('w1', { platform: { distribution } })] },
  });
  const fault = faultAt('api_server cp2', failing, { failureKinds: FAILURE.serverError });
  expect(said(cause, fault, evidence).next).toContain(expected);
});

test('with no server left, the log is read on the node', () => {
  const failing = apiServer('cp2', { protocol: 'https' }, failingWith('not_ready'));
  const fault = faultAt('api_server cp2', failing, { failureKinds: FAILURE.serverError });
  expect(said(cause, fault).next).toMatch(/^ssh cp2 .*crictl logs/m);
});

test('a node that hears only its own server does not speak of all', () => {
  const sick = (node) => apiServer(node, { protocol: 'https' }, failingWith('not_ready', { failedChecks: ['etcd'] }));
  const fault = faultAt('all_api_servers', sick('cp3'), { failureKinds: FAILURE.serverError });
  const withOthers = (...others) => said(cause, fault, evidenceOf([sick('cp3'), ...others]));
  expect(withOthers(apiServer('cp1', DOWN), apiServer('cp2', DOWN))).toMatchObject({
    about: 'critical node cp3',
    summary: expect.stringMatching(/^The API server on cp3 /),
  });
  expect(withOthers(apiServer('cp1', DOWN), sick('cp2')).about).toBe('critical cluster cluster');
});
