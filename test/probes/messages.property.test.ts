import { encode } from 'dns-packet';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_NOTE_BYTES } from '../../src/model/check.ts';
import { judgeReply } from '../../src/net/dns-message.ts';
import {
  decodeReply,
  decodeRequest,
  encodeReply,
  encodeRequest,
  MAX_MESSAGE_BYTES,
  messageLength,
  LEAST_REQUEST_BYTES,
  REPORT_REQUEST_BYTES,
  reportRoom,
  REQUEST_BYTES,
} from '../../src/net/echo-message.ts';
import { PROTOCOL_VERSION } from '../../src/peers/protocol.ts';
import { decodeIcmp, encodePing, ICMP_TYPES } from '../../src/net/icmp-message.ts';
import { addressBytes, addressText, sameAddress } from '../../src/net/ip.ts';
import { failedChecks } from '../../src/paths/api/readyz.ts';
import { FUZZ } from './probing.ts';

const bytes = (minLength: number, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' }).map((array) => Buffer.from(array));

/** Random bytes seldom get past a header, so start from a good message: change a few bytes, and perhaps cut it. */
const damaged = (messages: fc.Arbitrary<Buffer>) =>
  fc
    .tuple(messages, fc.array(fc.tuple(fc.nat(90), fc.nat(255)), { maxLength: 4 }), fc.option(fc.nat(90), { freq: 2 }))
    .map(([message, edits, cut]) => {
      const copy = Buffer.from(message);
      for (const [at, value] of edits) copy[at] = value;
      return copy.subarray(0, cut ?? undefined);
    });

describe('echo', () => {
  const request = fc.record(
    {
      nonce: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
      size: fc.integer({ min: REQUEST_BYTES, max: MAX_MESSAGE_BYTES }),
      sameSize: fc.boolean(),
    },
    { noNullPrototype: true },
  );
  const identity = fc.record({
    node: fc.oneof(fc.string({ maxLength: 253, size: 'max' }), fc.string({ unit: 'binary', maxLength: 60 })),
    variant: fc.constantFrom('host', 'pod'),
  });
  const payload = fc.record(
    { leaving: fc.boolean(), note: fc.uint8Array({ maxLength: MAX_NOTE_BYTES, size: 'max' }) },
    { noNullPrototype: true },
  );
  const reply = fc.tuple(request, identity, payload).map((parts) => encodeReply(...parts));

  test('both kinds survive the wire, and neither passes for the other', () => {
    fc.assert(
      fc.property(request, identity, payload, (asked, who, said) => {
        const [question, answer] = [encodeRequest(asked), encodeReply(asked, who, said)];
        expect(decodeRequest(question)).toEqual(asked);
        expect(decodeReply(answer)).toEqual({
          nonce: asked.nonce,
          size: asked.sameSize ? asked.size : answer.length,
          ...who,
          payload: said,
        });
        expect([decodeRequest(answer), decodeReply(question)]).toEqual([undefined, undefined]);
      }),
      FUZZ,
    );
  });

  const asking = fc
    .tuple(request, fc.integer({ min: REQUEST_BYTES, max: REPORT_REQUEST_BYTES + 100 }))
    .map(([asked, size]) => ({ ...asked, size, askForReport: true as const }));

  const short = fc
    .tuple(request, fc.integer({ min: LEAST_REQUEST_BYTES, max: REQUEST_BYTES }))
    .map(([asked, size]) => ({ ...asked, size, sameSize: false }));

  test('a report arrives whole or not at all, and moves nothing that an older prober reads', () => {
    fc.assert(
      fc.property(fc.oneof(request, asking), identity, payload, bytes(0, 1100), (asked, who, said, drawn) => {
        const report = new Uint8Array(drawn);
        const [answer, without] = [encodeReply(asked, who, { ...said, report }), encodeReply(asked, who, said)];
        const fits = report.length > 0 && report.length <= reportRoom(asked, who.node);
        expect(decodeRequest(encodeRequest(asked))).toEqual(asked);
        expect(decodeReply(answer)?.payload).toEqual(fits ? { ...said, report } : said);
        expect(answer.length).toBeLessThanOrEqual(asked.size);
        const noteEnd = 19 + Buffer.byteLength(who.node) + said.note.length;
        expect(answer.subarray(10, noteEnd)).toEqual(without.subarray(10, noteEnd));
      }),
      FUZZ,
    );
  });

  test('a report that is cut short is absent', () => {
    const said = { leaving: false, note: Uint8Array.of(9) };
    const asked = { nonce: 1, size: REPORT_REQUEST_BYTES, sameSize: false, askForReport: true } as const;
    const whole = encodeReply(asked, { node: 'w1', variant: 'pod' }, { ...said, report: Uint8Array.of(7, 8) });
    expect(whole.subarray(20).toString('hex')).toBe('0109' + '00020708');
    for (const length of [23, 24, 25]) {
      const cut = Buffer.from(whole.subarray(0, length));
      cut.writeUInt16BE(length, 8);
      expect(decodeReply(cut)?.payload).toEqual(said);
    }
  });

  test('no reply is larger than its request, whatever the responder has to say', () => {
    fc.assert(
      fc.property(
        damaged(fc.oneof(request, asking, short).map(encodeRequest)),
        fc.string({ unit: 'binary', maxLength: 400, size: 'max' }),
        bytes(0, 300),
        bytes(0, 1100),
        (packet, node, note, report) => {
          const asked = decodeRequest(packet);
          fc.pre(asked !== undefined);
          const answer = encodeReply(asked, { node, variant: 'pod' }, { leaving: false, note, report });
          expect(answer.length).toBeLessThanOrEqual(packet.length);
          expect(decodeReply(answer)?.nonce).toBe(asked.nonce);
        },
      ),
      FUZZ,
    );
  });

  test('another version is answered, but no note or report passes either way', () => {
    const versions = fc.integer({ min: 1, max: 255 }).filter((version) => version !== PROTOCOL_VERSION);
    fc.assert(
      fc.property(asking, identity, payload, versions, (asked, who, drawn, version) => {
        const said = { ...drawn, report: Uint8Array.of(7, 8) };
        const ofThatVersion = (message: Buffer) => message.fill(version, 4, 5);
        const toIt = encodeReply(decodeRequest(ofThatVersion(encodeRequest(asked)))!, who, said);
        const fromIt = ofThatVersion(encodeReply(asked, who, said));
        for (const answer of [toIt, fromIt].map(decodeReply)) {
          expect(answer).toMatchObject({ nonce: asked.nonce, ...who });
          expect(answer?.payload).toEqual({ leaving: said.leaving, note: new Uint8Array() });
        }
      }),
      FUZZ,
    );
  });

  test('unknown flags and trailing fields change nothing', () => {
    fc.assert(
      fc.property(fc.oneof(reply, request.map(encodeRequest)), fc.nat(0x3ff), bytes(0, 50), (message, flags, more) => {
        // Later fields follow the report's length and the responder's number.
        const newer = Buffer.concat([message, Buffer.alloc(6), more]).subarray(0, MAX_MESSAGE_BYTES);
        newer.writeUInt16BE(newer.readUInt16BE(6) | (flags << 6), 6);
        newer.writeUInt16BE(newer.length, 8);
        expect(decodeReply(newer) ?? decodeRequest(newer)).toEqual({
          ...(decodeReply(message) ?? decodeRequest(message)),
          size: newer.length,
        });
      }),
      FUZZ,
    );
  });

  test('a part of a message is incomplete, never garbage', () => {
    fc.assert(
      fc.property(reply, fc.nat(), (message, cut) => {
        expect(messageLength(message.subarray(0, cut % message.length), 'reply')).toBe('incomplete');
      }),
      FUZZ,
    );
  });

  test('a damaged reply never throws, or yields an oversized note', () => {
    fc.assert(
      fc.property(fc.oneof(damaged(reply), bytes(0, 64)), (packet) => {
        expect(decodeReply(packet)?.payload.note.length ?? 0).toBeLessThanOrEqual(MAX_NOTE_BYTES);
      }),
      FUZZ,
    );
  });

  test('the layout stays as it is', () => {
    const message = encodeReply(
      { nonce: 0x010203040506, size: 400, sameSize: false },
      { node: 'w1', variant: 'pod' },
      { leaving: true, note: Uint8Array.of(9) },
    );
    expect(message.toString('hex')).toBe(
      '50505242' + '02' + '02' + '0002' + '0016' + '010203040506' + '02' + '027731' + '0109',
    );
  });
});

describe.each(['ipv4', 'ipv6'] as const)('ICMP over %s', (family) => {
  const v4 = family === 'ipv4';
  const tag = fc.integer({ min: 0, max: 2 ** 32 - 1 });
  const ipHeader = (destination: Buffer, optionWords: number) =>
    v4
      ? Buffer.concat([
          Buffer.of(0x45 + optionWords, 0, 0, 0, 0, 0, 0, 0, 64, 1),
          Buffer.alloc(6),
          destination,
          Buffer.alloc(optionWords * 4),
        ])
      : Buffer.concat([Buffer.of(0x60, 0, 0, 0, 0, 0, 58, 64), Buffer.alloc(16), destination]);
  const delivered = (icmp: Buffer, optionWords: number) =>
    v4 ? Buffer.concat([ipHeader(Buffer.alloc(4), optionWords), icmp]) : icmp;
  const error = fc
    .tuple(tag, bytes(v4 ? 4 : 16), fc.nat(10))
    .map(([sent, destination, optionWords]) => ({
      expected: { kind: 'unreachable', tag: sent, destination },
      packet: delivered(
        Buffer.concat([
          Buffer.of(ICMP_TYPES[family].unreachable),
          Buffer.alloc(7),
          ipHeader(destination, optionWords),
          encodePing(family, sent, Buffer.alloc(0)),
        ]),
        optionWords,
      ),
    }));

  test('a reply is read and a request is not', () => {
    fc.assert(
      fc.property(tag, bytes(0, 33), fc.nat(10), (sent, payload, optionWords) => {
        const ping = encodePing(family, sent, payload);
        expect(decodeIcmp(family, delivered(ping, optionWords))).toBeUndefined();
        if (v4) expect(ping.reduce((sum, byte, i) => sum + (i % 2 ? byte : byte << 8), 0) % 0xffff).toBe(0);
        ping[0] = ICMP_TYPES[family].reply;
        expect(decodeIcmp(family, delivered(ping, optionWords))).toEqual({ kind: 'reply', tag: sent, payload });
      }),
      FUZZ,
    );
  });

  test('an error is traced to its ping', () => {
    fc.assert(
      fc.property(error, ({ packet, expected }) => void expect(decodeIcmp(family, packet)).toEqual(expected)),
      FUZZ,
    );
  });

  test('damage never throws', () => {
    fc.assert(
      fc.property(fc.oneof(damaged(error.map(({ packet }) => packet)), bytes(0, 80)), (packet) => {
        expect(() => decodeIcmp(family, packet)).not.toThrow();
      }),
      FUZZ,
    );
  });
});

test('a damaged DNS answer never passes without the expected address', () => {
  const name = 'a.test';
  const wrong = encode({
    type: 'response',
    id: 7,
    questions: [{ type: 'A', name }],
    answers: [
      { type: 'CNAME', name, data: 'b.test' },
      { type: 'A', name: 'b.test', data: '10.0.0.1' },
    ],
  });
  fc.assert(
    fc.property(damaged(fc.constant(wrong)), (message) => {
      expect(judgeReply(message, 7, { name, type: 'A', expect: ['201.202.203.204'] })).not.toBe('ok');
    }),
    FUZZ,
  );
});

test('the failed checks of any /readyz body are whole, plain and few', () => {
  const line = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string().map((name) => `[-]${name} failed`),
    fc.constant('[-]informer-sync failed: x'),
  );
  fc.assert(
    fc.property(fc.array(line, { maxLength: 100, size: 'max' }), (lines) => {
      const names = failedChecks(lines.join('\n'));
      expect(names.join(',')).toMatch(/^[\w./:,-]{0,200}$/);
      for (const name of names) expect(lines.join('\n')).toContain(`[-]${name} failed`);
    }),
    FUZZ,
  );
});

test('an address is itself in every spelling, and no other', () => {
  fc.assert(
    fc.property(fc.oneof(fc.ipV4(), fc.ipV6()), fc.nat(127), (address, bit) => {
      const parsed = addressBytes(address)!;
      if (parsed.length === 16) expect(`[${addressText(parsed)}]`).toBe(new URL(`http://[${address}]`).hostname);
      expect(sameAddress(address, addressText(parsed))).toBe(true);
      parsed[(bit >> 3) % parsed.length]! ^= 1 << (bit & 7);
      expect(sameAddress(address, addressText(parsed))).toBe(false);
    }),
    FUZZ,
  );
});
