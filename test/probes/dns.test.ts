import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, decode, encode, type Packet, TRUNCATED_RESPONSE } from 'dns-packet';
import { describe, expect, test } from 'vitest';
import type { Endpoint } from '../../src/model/address.ts';
import type { DnsQuestion } from '../../src/net/dns-message.ts';
import { closedPort, hasIpv6, isLinux, LOOPBACKS, tcpReplier, udpListener, udpSocket } from '../support/listeners.ts';
import { IMPATIENT, probe, targetAt } from './probing.ts';

const NAME = 'kubernetes.default.svc.cluster.local';
const a = (data: string, name = NAME): Answer => ({ type: 'A', name, data });
const alias = (name: string, data: string): Answer => ({ type: 'CNAME', name, data });
const framed = (message: Buffer) => Buffer.concat([Buffer.of(message.length >> 8, message.length & 0xff), message]);

function reply(query: Buffer, changes: Packet = {}): Buffer {
  const { id, questions } = decode(query);
  return encode({ type: 'response', id, questions, answers: [a('10.96.0.1')], ...changes });
}

const dns = (server: Endpoint, protocol: 'tcp' | 'udp', question: Partial<DnsQuestion> = {}) =>
  targetAt(server, protocol, { kind: 'dns', name: `${NAME}.`, type: 'A', expect: ['10.96.0.1'], ...question });

describe.each(['udp', 'tcp'] as const)('over %s', (protocol) => {
  const server = (answer: (query: Buffer) => Buffer[], address?: string) =>
    protocol === 'udp'
      ? udpListener(answer, address)
      : tcpReplier((query, socket) => socket.write(Buffer.concat(answer(query.subarray(2)).map(framed))), address);
  const ask = async (changes: Packet, question?: Partial<DnsQuestion>) =>
    probe(dns(await server((query) => [reply(query, changes)]), protocol, question));

  test.each(LOOPBACKS)('passes against %s', async (address) => {
    expect(await probe(dns(await server((query) => [reply(query)], address), protocol))).toMatchObject({ ok: true });
  });

  test.each<[string, Packet, Partial<DnsQuestion>?]>([
    ['one address of several', { answers: [a('10.0.0.9'), a('10.96.0.1')] }],
    ['any address when none is expected', { answers: [a('10.0.0.9')] }, { expect: [] }],
    [
      'another case',
      { questions: [{ type: 'A', name: NAME.toUpperCase() }], answers: [a('10.96.0.1', NAME.toUpperCase())] },
    ],
    ['aliases in any order', { answers: [a('10.96.0.1', 'c'), alias('b', 'c'), alias(NAME, 'b')] }],
    [
      'another spelling',
      { answers: [{ type: 'AAAA', name: NAME, data: 'fd00::a' }] },
      { type: 'AAAA', expect: ['FD00:0:0::000A'] },
    ],
    ['a truncated answer that has the address', { flags: TRUNCATED_RESPONSE }],
  ])('accepts %s', async (_, changes, question) => {
    expect(await ask(changes, question)).toMatchObject({ ok: true });
  });

  test.each<[string, Packet, object]>([
    [
      'another address',
      { answers: [a('10.0.0.9')] },
      { reason: 'wrong_answer', message: 'the answer is 10.0.0.9, not 10.96.0.1' },
    ],
    ['no record', { answers: [] }, { reason: 'wrong_answer' }],
    ['a record of another name', { answers: [a('10.96.0.1', 'other')] }, { reason: 'wrong_answer' }],
    ['a circle of aliases', { answers: [alias(NAME, 'b'), alias('b', NAME)] }, { reason: 'wrong_answer' }],
    ['NXDOMAIN', { flags: 3, answers: [] }, { reason: 'dns_rcode', details: { rcode: 'NXDOMAIN' } }],
    [
      'REFUSED with no question',
      { flags: 5, questions: [], answers: [] },
      { reason: 'dns_rcode', details: { rcode: 'REFUSED' } },
    ],
    [
      'truncation',
      { flags: TRUNCATED_RESPONSE, answers: [] },
      { reason: 'malformed', message: 'the answer was truncated' },
    ],
  ])('rejects %s', async (_, changes, expected) => {
    expect(await ask(changes)).toMatchObject(expected);
  });

  test('a pointer loop is malformed', async () => {
    const looping = await server((query) => [
      Buffer.concat([reply(query).subarray(0, 12), Buffer.from('c00c00010001', 'hex')]),
    ]);
    expect(await probe(dns(looping, protocol))).toMatchObject({ reason: 'malformed' });
  });

  test('waits past replies to something else', async () => {
    const lies = (query: Buffer) => [
      reply(query, { id: query.readUInt16BE(0) ^ 1 }),
      reply(query, { questions: [{ type: 'A', name: 'other' }] }),
      reply(query, { questions: [{ type: 'AAAA', name: NAME }] }),
      reply(query, { questions: [] }),
      query,
      Buffer.from('short'),
    ];
    expect(await probe(dns(await server((query) => [...lies(query), reply(query)]), protocol))).toMatchObject({
      ok: true,
    });
    expect(await probe(dns(await server(lies), protocol), IMPATIENT)).toMatchObject({
      reason: protocol === 'udp' ? 'timeout' : 'no_reply',
    });
  });

  test.runIf(hasIpv6 && isLinux).each(['0:0:0:0:0:0:0:1', '::1%lo'])('reaches a server written %s', async (address) => {
    const { port } = await server((query) => [reply(query)], '::1');
    expect(await probe(dns({ address, port }, protocol))).toMatchObject({ ok: true });
  });
});

test.runIf(isLinux)('an answer from another address is wrong_peer, and names it', async () => {
  const replica = await udpSocket('127.0.0.2');
  const vip = await udpListener((query, from) => (replica.send(reply(query), from.port, from.address), []));
  expect(await probe(dns(vip, 'udp'), { replyTimeout: 1000 })).toMatchObject({
    reason: 'wrong_peer',
    message: expect.stringContaining('127.0.0.2'),
    message: expect.stringContaining('127.0.0.2'),
  });
});

test('over tcp: a refusal, an answer in pieces, and endless zeros', async () => {
  expect(await probe(dns(closedPort(), 'tcp'))).toMatchObject({ reason: 'refused' });
  const dripping = await tcpReplier(async (query, socket) => {
    for (const byte of framed(reply(query.subarray(2)))) await sleep(1, socket.write(Buffer.of(byte)));
  });
  expect(await probe(dns(dripping, 'tcp'))).toMatchObject({ ok: true });
  expect(await probe(dns(await tcpReplier((_, socket) => socket.write(Buffer.alloc(1 << 20))), 'tcp'))).toMatchObject({
    reason: 'malformed',
  });
});
