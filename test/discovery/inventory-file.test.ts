import { rmSync } from 'node:fs';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { loadSettings } from '../../src/config/load.ts';
import { startFileSource } from '../../src/discovery/inventory-file.ts';
import { refusal, sample, scratchFiles } from '../config/scratch.ts';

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
