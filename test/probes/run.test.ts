import { lookup } from 'node:dns';
import { createServer } from 'node:http';
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { ProbeTarget } from '../../src/model/check.ts';
import { MAX_LOOKUPS } from '../../src/probes/resolve.ts';
import { closedPort, listen, PEER, tcpListener, tcpReplier, udpListener } from '../support/listeners.ts';
import { IMPATIENT, probe, targetAt } from './probing.ts';

// No test may ask the machine's resolver.
vi.mock('node:dns', () => ({ lookup: vi.fn() }));
type Done = (error: Error | null, address?: string) => void;
const resolver = vi.mocked(lookup as unknown as (name: string, options: object, done: Done) => void);
const resolveTo = (error: Error | null, address?: string) =>
  resolver.mockImplementation((_name, _options, done) => void setImmediate(done, error, address));
const notFound = Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' });
const named = (address: string, port = 4) => targetAt({ address, port }, 'tcp', { kind: 'connect' });

afterEach(() => {
  for (const [, , done] of resolver.mock.calls) done(notFound);
  resolver.mockReset();
});

describe('a host name', () => {
  test('is resolved each time, in the family of the check', async () => {
    const { address, port } = await tcpListener();
    resolveTo(null, address);
    expect(await probe(named('db.test', port))).toMatchObject({ ok: true });
    resolveTo(notFound);
    expect(await probe({ ...named('db.test', port), family: 'ipv6' })).toMatchObject({
      reason: 'dns_rcode',
      message: 'the name does not resolve to an IPv6 address',
    });
    expect(resolver.mock.calls.slice(0, 2).map(([, options]) => options)).toEqual([{ family: 4 }, { family: 6 }]);
  });

  test('has a deadline, and one lookup however long that hangs', async () => {
    for (let i = 0; i < 3; i++)
      expect(await probe(named('stuck.test'), { httpTimeout: 20 })).toMatchObject({ reason: 'timeout' });
    expect(resolver).toHaveBeenCalledTimes(1);
  });

  test('is not looked up while too many others hang', async () => {
    const outcomes = await Promise.all(
      Array.from({ length: MAX_LOOKUPS + 1 }, (_, i) => probe(named(`n${i}.test`), { httpTimeout: 20 })),
    );
    expect(outcomes.at(-1)).toMatchObject({ reason: 'other' });
    expect(resolver).toHaveBeenCalledTimes(MAX_LOOKUPS);
  });
});

describe('mustFail', () => {
  const forbidden = (target: ProbeTarget, changes = {}) => probe({ ...target, mustFail: true }, changes);
  const http = (url: string) => ({ kind: 'http' as const, url, expectStatus: [], caFile: undefined });

  test('passes, with no latency, when the network keeps the probe out', async () => {
    expect(await forbidden(targetAt(closedPort(), 'tcp', { kind: 'connect' }))).toMatchObject({
      ok: true,
      untimed: true,
    });
    expect(
      await forbidden(targetAt(await udpListener(), 'udp', { kind: 'echo', expect: PEER }), IMPATIENT),
    ).toMatchObject({ ok: true });
  });

  test('fails on any sign that the target was reached', async () => {
    const refusing = (query: Buffer) => [
      Buffer.concat([query.subarray(0, 2), Buffer.from('80050000000000000000', 'hex')]),
    ];
    const targets = [
      targetAt(await tcpListener(), 'tcp', { kind: 'connect' }),
      targetAt(await tcpListener(), 'http', http('http://web.test/')),
      targetAt(
        await listen(createServer((_, response) => response.writeHead(403).end())),
        'http',
        http('http://web.test/'),
      ),
      targetAt(await tcpReplier((_, socket) => socket.write('not TLS at all')), 'https', http('https://web.test/')),
      targetAt(await udpListener(refusing), 'udp', { kind: 'dns', name: 'a.test', type: 'A', expect: [] }),
    ];
    for (const target of targets)
      expect(await forbidden(target, { httpTimeout: 400 })).toMatchObject({ reason: 'unexpected_success' });
  });

  test('is not satisfied by a probe that was never sent', async () => {
    expect(await forbidden(named('stuck.test'), { httpTimeout: 20 })).toMatchObject({ ok: false, reason: 'timeout' });
    resolveTo(notFound);
    expect(await forbidden(named('typo.test'))).toMatchObject({ ok: false, reason: 'dns_rcode' });
    expect(await forbidden(targetAt(closedPort(), 'icmp', { kind: 'icmp' }))).toMatchObject({
      ok: false,
      reason: 'other',
    });
  });
});
