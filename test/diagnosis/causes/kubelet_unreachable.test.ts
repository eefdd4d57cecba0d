import { expect, test } from 'vitest';
import cause from '../../../src/paths/control-plane/causes/kubelet_unreachable.ts';
import { apiVip, DOWN, failingWith, faultAt, nodeEcho, said } from '../builders.ts';

const direct = (results) => nodeEcho('w2', results, { path: 'kubelet', port: 10250 });

test('tells a firewall from a kubelet that does not listen', () => {
  const dropped = said(cause, faultAt('kubelet w2', direct(DOWN)));
  expect(dropped.about).toBe('critical node w2');
  expect(dropped.summary).toContain('a firewall drops port 10250');
  expect(said(cause, faultAt('kubelet w2', direct(failingWith('refused')))).summary).toContain('nothing listens');
});

test("suggests no connect to the API's address where the log was read", () => {
  const { summary, next } = said(
    cause,
    faultAt('kubelet w1', apiVip(DOWN, { path: 'kubelet', target: 'w1', protocol: 'https' })),
  );
  expect(summary).toContain('Konnectivity');
  expect(next).not.toContain('nc -vz');
});
