import { rmSync, truncateSync } from 'node:fs';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { loadSettings } from '../support/settings.ts';
import { startFileSource } from '../../src/discovery/inventory-file.ts';
import { parseInventory } from '../../src/discovery/inventory-format.ts';
import { refusal, sample, scratchFiles } from '../config/scratch.ts';

vi.mock('../../src/discovery/inventory-format.ts', { spy: true });

const write = scratchFiles();
const clean = sample('inventory.yaml');

function start(text: string, flags = ['--node-name=cp1']) {
  const events: string[] = [];
  const path = write('nodes.yaml', text);
  const source = startFileSource({
    settings: loadSettings(['--inventory', path, ...flags], {}),
    log: (_, event) => events.push(event),
  });
  onTestFinished(() => source.stop());
  return { source, events, path };
}

describe('the format', () => {
  test('the sample', () => {
    const { source } = start(clean);
    expect(source.current()).toMatchObject({
      node: 'cp1',
      zone: 'a',
      nodeAddresses: ['10.0.0.11', 'fd00::11'],
      nodeCount: 2,
      agents: [
        { node: 'cp1', variant: 'host', echoPort: 9474, httpPort: 9473, ready: true },
        { node: 'cp1', variant: 'pod', addresses: ['10.244.1.5'] },
        { node: 'w1', zone: 'b', variant: 'host', echoPort: 19_474, httpPort: 19_473 },
      ],
      controlPlane: [{ name: 'cp1', addresses: ['10.0.0.11', 'fd00::11'] }],
      api: {
        vip: { address: '10.96.0.1', port: 443 },
        endpoints: [
          { address: '10.0.0.11', port: 6443, node: 'cp1' },
          { address: 'fd00::12', port: 6443, node: undefined },
        ],
      },
      dns: {
        clusterDomain: 'corp.local',
        nameservers: [
          { address: '10.96.0.10', port: 53 },
          { address: 'fd00:96::a', port: 5353 },
        ],
        replicas: [{ pod: 'coredns-1', node: 'w1', address: '10.244.2.3', port: 53 }],
      },
      services: [{ namespace: 'shop', name: 'cart', port: 8080, clusterIps: ['10.96.4.4'], nodePort: 30_080 }],
    });
    expect(source.credentials.serverName).toBe('kubernetes');
  });

  test('what the file does not name is not there', () => {
    const { source } = start('nodes: [{name: cp1, host: 127.0.0.1}]');
    expect(source.current()).toMatchObject({
      api: { vip: undefined, endpoints: [] },
      dns: { nameservers: [], replicas: [] },
      services: [],
    });
    expect(source.credentials.token()).toBeUndefined();
  });

  test.each(
    Object.entries({
      'a BOM and CRLF': `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
      JSON: JSON.stringify(parse(clean)),
      'bare brackets': clean.replaceAll('"', '').replace('fd00::12', '[FD00:0::12]'),
      'a list on one line': clean.replace(/nameservers:\n.*\n.*/, 'nameservers: [10.96.0.10, [fd00:96::a]:5353]'),
      commas: clean.replace(/nameservers:\n.*\n.*/, 'nameservers: 10.96.0.10, [fd00:96::a]:5353'),
    }),
  )('%s', (_, text) => expect(start(text).source.current()).toEqual(start(clean).source.current()));

  test.each([
    ['# soon', 'the inventory is empty'],
    [
      clean.replace('controlPlane', 'control-plane'),
      'line 5: nodes[0].control-plane: unknown key; did you mean controlPlane?',
    ],
    [
      clean.replace('10.244.1.5', 'localhost'),
      'line 10: nodes[0].pod[0]: "localhost" is not allowed; use an IPv4 or IPv6 address',
    ],
    [clean.replace('name: w1', 'name: cp1'), 'line 11: nodes[1].name: "cp1" is used twice'],
    [
      clean.replace('10.244.1.5', '10.0.0.11'),
      'line 10: nodes[0].pod: 10.0.0.11:9474 is already used by the host agent of cp1',
    ],
    [clean.replace('node: w1', 'node: w2'), 'line 31: dns.replicas[0].node: no node is named "w2"; did you mean w1?'],
    [clean.replace('fd00::12', '10.0.0.12:443'), 'line 21: api.endpoints[1]: the port is given twice'],
    [clean.replace('serverName: kubernetes', 'caFile: absent.pem'), 'line 23: api.caFile: cannot read'],
  ])('refusal %#', (text, message) => expect(refusal(() => start(text))).toContain(message));

  test.each([
    [[], 'say which node this is: --node-name cp1 or w1'],
    [['--node-name=elsewhere'], 'no node is named "elsewhere"; the file has cp1 and w1'],
    [['--node-name=w1', '--variant=pod'], 'line 11: nodes[1]: w1 has no pod agent'],
  ])('the agent must be in it: %j', (flags, message) => expect(refusal(() => start(clean, flags))).toContain(message));
});

describe('following the file', () => {
  afterEach(() => void vi.useRealTimers());

  test('a bad or missing file leaves the last good one in force, and says so once', () => {
    vi.useFakeTimers();
    const { source, events, path } = start(clean);
    const good = source.current();

    write('nodes.yaml', clean.replace('19474', 'many'));
    vi.advanceTimersByTime(6000);
    expect(source.freshness()).toEqual({
      source: 'file',
      stale: true,
      ageSeconds: 5,
      problems: [expect.stringContaining('line 15')],
    });
    rmSync(path);
    vi.advanceTimersByTime(3000);
    expect(source.freshness().problems[0]).toContain('no such file');

    write('nodes.yaml', `${clean}# the same\n`);
    vi.advanceTimersByTime(1000);
    expect(source.current()).toBe(good);
    expect(source.freshness()).toEqual({ source: 'file', stale: false, ageSeconds: 0, problems: [] });
    expect(events).toEqual(['inventory_file_rejected', 'inventory_file_rejected', 'inventory_file_read']);
  });

  test('a bad file is parsed once for each change', () => {
    vi.useFakeTimers();
    start(clean);
    vi.mocked(parseInventory).mockClear();
    write('nodes.yaml', clean.replace('19474', 'many'));
    vi.advanceTimersByTime(60_000);
    expect(parseInventory).toHaveBeenCalledTimes(1);
  });

  test('it is read again when a file that it names appears', () => {
    vi.useFakeTimers();
    const { source } = start(clean);
    write('nodes.yaml', 'nodes: [{name: cp1, host: 127.0.0.1}]\napi: {tokenFile: late-token}');
    vi.advanceTimersByTime(1000);
    expect(source.freshness().problems).toEqual([expect.stringContaining('late-token: there is no such file')]);
    vi.mocked(parseInventory).mockClear();
    vi.advanceTimersByTime(60_000);
    expect(parseInventory).not.toHaveBeenCalled();
    write('late-token', 'secret');
    vi.advanceTimersByTime(1000);
    expect(source.credentials.token()).toBe('secret');
  });

  test('a change brings new nodes and credentials, and a suspect that is gone counts as deleted', () => {
    vi.useFakeTimers();
    const { source } = start(clean);
    const { credentials } = source;
    source.want({ peers: [], suspects: ['w1'], podNetwork: false, listAnew: false });
    expect(source.current().nodes).toMatchObject([{ name: 'cp1' }, { name: 'w1', deleted: false }]);

    write('token', 'abc\n');
    write('nodes.yaml', 'nodes: [{name: cp1, host: 127.0.0.1}]\napi: {tokenFile: token}');
    vi.advanceTimersByTime(1000);
    expect(source.current()).toMatchObject({
      nodeCount: 1,
      nodes: [{ deleted: false }, { name: 'w1', deleted: true }],
    });
    expect(credentials.token()).toBe('abc');
  });
});

describe('large files', () => {
  const nodes = (count: number, more: (index: number) => string = () => '') =>
    Array.from(
      { length: count },
      (_, index) => `- {name: n${index}, host: 10.1.${index >> 8}.${index & 255}${more(index)}}\n`,
    ).join('');
  const open = (text: string) => start(text, ['--node-name=n0']).source.current();

  test('5,000 dual-stack nodes with every key open', () => {
    const agent = (kind: number, index: number) => ({
      addresses: [`10.${kind}.${index >> 8}.${index & 255}`, `fd00::${kind}:${index}`],
      echoPort: 9474,
      httpPort: 9473,
    });
    const full = Array.from({ length: 5000 }, (_, index) => ({
      name: `n${index}`,
      zone: 'europe-west1-b',
      controlPlane: index < 3,
      addresses: agent(1, index).addresses,
      host: agent(1, index),
      pod: agent(2, index),
    }));
    expect(open(JSON.stringify({ nodes: full }, null, 4)).agents).toHaveLength(10_000);
  });

  // In quadratic time this would take far longer than a test may.
  test('an alias in each of 10,000 nodes gives what the value would', () => {
    const aliased = open(`nodes:\n${nodes(10_000, (index) => (index ? ', zone: *z' : ', zone: &z east'))}`);
    expect(aliased).toEqual(open(`nodes:\n${nodes(10_000, () => ', zone: east')}`));
  });

  test.each([
    ['10,001 nodes', `nodes:\n${nodes(10_001)}`, 'nodes: it has more than 10,000 entries'],
    ['50,000 nodes', `nodes:\n${nodes(50_000)}`, 'more than 200,000 keys and values'],
    [
      'aliases of aliases',
      Array.from(
        { length: 30 },
        (_, level) => `l${level}: &a${level} [${level ? `*a${level - 1}, *a${level - 1}` : 'x'}]`,
      ).join('\n'),
      'with its aliases written out',
    ],
    ['300,000 documents', '---\n'.repeat(300_000), 'more than 200,000 keys and values'],
    ['millions of comments', '#\n'.repeat(2_000_000), 'more than 200,000 keys and values'],
    ['an alias inside its own anchor', 'nodes: &all [*all]', 'line 1: not valid YAML'],
  ])('%s are refused', (_, text, message) => expect(refusal(() => open(text))).toContain(message));

  test('a huge file is refused unread', () => {
    const path = write('huge.yaml', '');
    truncateSync(path, 4 * 2 ** 30);
    const settings = loadSettings(['--inventory', path], {});
    expect(refusal(() => startFileSource({ settings, log: () => {} }))).toContain('larger than 8 MiB');
  });
});
