import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { canonicalIp } from '../../src/config/addresses.ts';
import { formatDuration, parseDuration } from '../../src/config/duration.ts';
import { loadSettings } from '../support/settings.ts';
import { flagOf, KEYS, variableOf } from '../../src/config/schema.ts';
import { damaged, fuzz } from './fuzz.ts';
import { refusal, sample, scratchFiles } from './scratch.ts';

const write = scratchFiles();
const fromFile = (content: string) => loadSettings(['--config', write('s.yaml', content)], {});
const ONE_CLEAN_LINE = /^\P{Cc}{0,600}$/u;

test('a duration is the sum of its parts, and survives formatting', () => {
  fc.assert(
    fc.property(fc.nat(99), fc.nat(999), fc.nat(999), fc.constantFrom('', ' '), (m, s, ms, gap) => {
      const total = m * 60_000 + s * 1000 + ms;
      expect(parseDuration([m, 'm', s, 's', ms, 'ms'].join(gap))).toBe(total);
      expect(parseDuration(formatDuration(total))).toBe(total);
      expect(parseDuration(`${m}m${s + 1}`)).toBeUndefined();
      expect(parseDuration(`${s + 1}`)).toBeUndefined();
    }),
    fuzz,
  );
});

test('every spelling of an address becomes the same text', () => {
  fc.assert(
    fc.property(fc.ipV6(), (address) => {
      const canonical = canonicalIp(address) ?? 'refused';
      for (const spelling of [canonical, address.toUpperCase(), new URL(`http://[${address}]`).hostname]) {
        expect(canonicalIp(spelling)).toBe(canonical);
      }
    }),
    fuzz,
  );
});

test('flags, variables, YAML and JSON agree', () => {
  const values = fc.record(
    {
      peers: fc.integer({ min: 1, max: 256 }),
      interval: fc.integer({ min: 100, max: 60_000 }).map(formatDuration),
      icmp: fc.boolean(),
      hairpin: fc.constantFrom('auto', 'On', 'off', true),
      nodeName: fc.stringMatching(/^[a-z0-9][a-z0-9.-]{0,8}$/),
      nodeIps: fc.array(fc.oneof(fc.ipV4(), fc.ipV6()), { maxLength: 3 }),
      dnsNames: fc.array(fc.domain(), { maxLength: 2 }),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(values, (given) => {
      const pairs = Object.entries(given).map(([key, value]) => [key, String(value)] as const);
      const expected = loadSettings(
        pairs.map(([key, text]) => `${flagOf(key)}=${text}`),
        {},
      );
      expect(loadSettings([], Object.fromEntries(pairs.map(([key, text]) => [variableOf(key), text])))).toEqual(
        expected,
      );
      expect(fromFile(stringify(given))).toEqual(expected);
      expect(fromFile(JSON.stringify(given))).toEqual(expected);
    }),
    fuzz,
  );
});

test('a damaged file is read, or refused in one line', () => {
  fc.assert(
    fc.property(damaged(sample('settings.yaml')), (text) => {
      expect(refusal(() => fromFile(text)) ?? '').toMatch(ONE_CLEAN_LINE);
    }),
    fuzz,
  );
});

test('any value for any setting is read, or refused in one line', () => {
  fc.assert(
    fc.property(fc.constantFrom(...KEYS), fc.string({ unit: 'binary' }), fc.jsonValue(), (key, text, value) => {
      expect(refusal(() => loadSettings([`${flagOf(key)}=${text}`], {})) ?? '').toMatch(ONE_CLEAN_LINE);
      expect(refusal(() => fromFile(JSON.stringify({ [key]: value }))) ?? '').toMatch(ONE_CLEAN_LINE);
    }),
    fuzz,
  );
});

test("no message shows a URL's password, wherever the URL was put", () => {
  const password = fc
    .string({ unit: fc.constantFrom(...',@/:#?%[]{}!*&'), maxLength: 2 })
    .map((odd) => `SECRET${odd}SECRET`);
  const url = fc
    .tuple(fc.constantFrom('https://', 'ftp://', 'https:/', ''), password)
    .map(([scheme, secret]) => `${scheme}me:${secret}@db:99999`);
  fc.assert(
    fc.property(url, fc.constantFrom(...KEYS), (text, key) => {
      const attempts = [
        () => loadSettings([text], {}),
        () => loadSettings([], { [variableOf(key)]: text }),
        () => fromFile(`${key}: ${text}`),
        () => fromFile(`${key}: "" ${text}`),
        () => fromFile(`custom:\n- name: a\n  type: http\n  url: ${text}`),
        () => fromFile(`custom: [{name: a, type: http, url: ${text}}]`),
        () => fromFile(`dnsNames: [${text}]`),
      ];
      for (const attempt of attempts) expect(refusal(attempt) ?? '').not.toContain('SECRET');
    }),
    fuzz,
  );
});
