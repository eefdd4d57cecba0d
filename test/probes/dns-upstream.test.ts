import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { probeDnsUpstream } from '../../src/paths/dns-upstream/probe.ts';
import { NXDOMAIN, SERVFAIL, startResolver } from '../support/resolver.ts';

async function resolver(rcodeFor) {
  const { names, server } = await startResolver(rcodeFor);
  return { names, probe: (ownName) => probeDnsUpstream(server, { replyTimeout: 1000 }, ownName) };
}

test('asks once, for a name that belongs to nobody and that no cache has seen', async () => {
  const { names, probe } = await resolver(() => NXDOMAIN);
  expect([await probe(), await probe()]).toMatchObject([{ ok: true }, { ok: true }]);
  expect(names).toEqual([expect.stringMatching(/\.invalid$/), expect.stringMatching(/\.invalid$/)]);
  expect(names[0]).not.toBe(names[1]);
});

test('a cache that still answers all that it has heard does not hide a dead upstream', async () => {
  const cached = new Set();
  let isDead = false;
  const { probe } = await resolver((name) => {
    if (!isDead) cached.add(name);
    return cached.has(name) ? NXDOMAIN : SERVFAIL;
  });
  await probe();
  isDead = true;
  expect(await probe()).toMatchObject({ ok: false, reason: 'dns_rcode' });
});

test.each([
  ['dropped', undefined],
  ['turned down', SERVFAIL],
])('one kind of question that is %s is no failure', { timeout: 20_000 }, async (_, rcode) => {
  const { probe } = await resolver((name) => (name.endsWith('.invalid') ? rcode : NXDOMAIN));
  expect(await probe()).toMatchObject({ ok: true });
});

test('a failure counts though its repeat passes', async () => {
  const { probe } = await resolver((_, count) => (count === 1 ? SERVFAIL : NXDOMAIN));
  expect(await probe()).toMatchObject({ ok: false });
});

test('a replica that fails its own names too says nothing of its upstream', async () => {
  const sick = await resolver(() => SERVFAIL);
  expect(await sick.probe('own.test.')).toMatchObject({ discard: 'inconclusive' });
  const sound = await resolver((name) => (name === 'own.test' ? '10.3.0.1' : SERVFAIL));
  expect(await sound.probe('own.test.')).toEqual(expect.not.objectContaining({ discard: 'inconclusive' }));
});

test(
  'an answer to a second try is a failure, and an upstream that is always slow is none',
  { timeout: 20_000 },
  async () => {
    const resent = await resolver((_, count) => sleep(count === 1 ? 2000 : 0, NXDOMAIN));
    const slow = await resolver((_, count) => sleep(count === 1 ? 2000 : 1000, NXDOMAIN));
    expect(await Promise.all([resent.probe(), slow.probe()])).toMatchObject([{ reason: 'timeout' }, { ok: true }]);
  },
);
