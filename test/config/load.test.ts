import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { settingsHelp } from '../../src/config/help.ts';
import { loadSettings } from '../support/settings.ts';
import { flagOf, KEYS } from '../../src/config/schema.ts';
import { refusal, sample, scratchFiles } from './scratch.ts';

const write = scratchFiles();
const fromFile = (content: string | Uint8Array) => loadSettings(['--config', write('s.yaml', content)], {});
const defaults = loadSettings([], {});

describe('sources', () => {
  test('nothing given yields the defaults', () => {
    expect(defaults).toMatchObject({
      variant: 'host',
      nodeName: undefined,
      httpPort: 9473,
      echoPort: 9474,
      interval: 25_000,
      window: 300_000,
      connectTimeout: 900,
      peers: 8,
      icmp: true,
      hairpin: 'auto',
      hairpinPort: 4443,
      ownService: true,
      nodeIps: [],
      services: [],
      custom: [],
    });
  });

  test('flags win over variables, and variables over the file', () => {
    const PATHPROBE_CONFIG = write('order.yaml', 'peers: 1\nfanOut: 1\ndnsBudget: 1');
    const settings = loadSettings(['--peers=3'], {
      PATHPROBE_CONFIG,
      PATHPROBE_PEERS: '2',
      PATHPROBE_FAN_OUT: '2',
      PATHPROBE_DNS_BUDGET: '',
    });
    expect(settings).toMatchObject({ peers: 3, fanOut: 2, dnsBudget: 1 });
  });

  test.each([
    [['--no-icmp'], { icmp: false }],
    [['--icmp', 'off', '--own-service'], { icmp: false, ownService: true }],
    [
      ['--dns-names', 'A.example., b.example', '--dns-names=c.example,a.example'],
      { dnsNames: ['a.example', 'b.example', 'c.example'] },
    ],
    [['--pod-ips', 'FD00:0:0::0001,[fd00::2],::ffff:10.0.0.1'], { podIps: ['fd00::1', 'fd00::2', '10.0.0.1'] }],
    [['--api-load-balancer', 'https://API.example:6443/'], { apiLoadBalancer: { address: 'api.example', port: 6443 } }],
    [['--api-load-balancer', 'fd00::1'], { apiLoadBalancer: { address: 'fd00::1', port: 443 } }],
    [['--run-as', '65532:100'], { runAs: { uid: 65_532, gid: 100 } }],
    [
      ['--custom', '{name: a, type: dns, query: a.example, expect: "fd00::1"}'],
      { custom: [{ recordType: 'AAAA', severity: 'critical' }] },
    ],
  ])('%j', (args, expected) => expect(loadSettings(args, {})).toMatchObject(expected));

  test("the variables that describe a Service are not settings, even under a setting's name", () => {
    const links = ['PATHPROBE', 'PATHPROBE_HTTP', 'PATHPROBE_HAIRPIN', 'PATHPROBE_MY_PROXY'].flatMap((service) => [
      [`${service}_PORT`, 'tcp://10.96.0.7:9474'],
      [`${service}_SERVICE_HOST`, '10.96.0.7'],
      [`${service}_SERVICE_PORT`, '9474'],
      [`${service}_SERVICE_PORT_ECHO_UDP`, '9474'],
      ...['', '_PROTO', '_PORT', '_ADDR'].map((suffix) => [`${service}_PORT_9474_UDP${suffix}`, 'x']),
    ]);
    expect(loadSettings([], Object.fromEntries(links))).toEqual(defaults);
  });

  test('a path in the file is relative to the file', () => {
    const path = write(
      'paths.yaml',
      'inventory: nodes.yaml\ncustom: [{name: a, type: https, url: "https://a.example", caFile: ca.pem}]',
    );
    expect(loadSettings(['--config', path], {})).toMatchObject({
      inventory: join(dirname(path), 'nodes.yaml'),
      custom: [{ type: 'http', caFile: join(dirname(path), 'ca.pem') }],
    });
  });

  test('the help names every flag, within 100 columns', () => {
    for (const key of KEYS) expect(settingsHelp()).toContain(`  ${flagOf(key)} `);
    expect(
      settingsHelp()
        .split('\n')
        .filter((line) => line.length > 100),
    ).toEqual([]);
  });
});

describe('files as people write them', () => {
  const clean = sample('settings.yaml');

  test('the sample', () => {
    expect(fromFile(clean)).toMatchObject({
      nodeIps: ['10.0.0.11', 'fd00::11'],
      interval: 2000,
      window: 90_000,
      icmp: false,
      hairpin: 'on',
      apiLoadBalancer: { address: 'fd00::100', port: 6443 },
      services: [
        { namespace: 'shop', name: 'cart', port: 8080 },
        { namespace: 'shop', name: 'search', port: 'http', severity: 'warning' },
      ],
      custom: [
        { type: 'tcp', host: 'db.example.com', port: 5432, variant: 'pod', mustFail: true, severity: 'critical' },
        {
          type: 'http',
          expectStatus: [200, 401],
          cron: '*/5 * * * *',
          mustFail: false,
          severity: 'warning',
          timeout: 3000,
          method: 'POST',
          headers: { 'x-api-key': 'k-123' },
          expectText: 'all good',
          labels: { team: 'payments' },
        },
        { type: 'dns', recordType: 'A', server: { address: '10.0.0.2', port: 53 }, expect: ['10.0.7.7'] },
        { type: 'icmp', interval: 30_000 },
      ],
    });
  });

  test.each(
    Object.entries({
      CRLF: clean.replaceAll('\n', '\r\n'),
      'a BOM': `\uFEFF${clean}`,
      'UTF-16': Buffer.from(`\uFEFF${clean}`, 'utf16le'),
      comments: clean.replaceAll('\n', ' # why\n# more\n'),
      'document markers': `---\n${clean}---\n`,
      'JSON with tabs': JSON.stringify(parse(clean), null, '\t'),
      'no-break spaces': clean.replaceAll('  ', '\u00A0\u00A0'),
      'quoted numbers': clean.replace(/ (\d+)$/gm, ' "$1"'),
      On: clean.replace('"on"', 'On').replace('false', 'OFF'),
      'true for a mode': clean.replace('"on"', 'true').replace('false', 'no'),
      'other durations': clean.replace('2s', '2 s').replace('1m30s', '1.5 min'),
      'bare brackets': clean.replace('fd00::11', '[fd00::11]').replace('"[fd00::100]:6443"', '[fd00::100]:6443'),
      'one value for a list': clean.replace('dnsNames:\n  -', 'dnsNames:'),
      'keys with no value': `${clean}apiPort:\npodIps: []\nclusterDomain: ""`,
    }),
  )('%s', (_, content) => expect(fromFile(content)).toEqual(fromFile(clean)));

  test.each(['', '\n', '# nothing yet', '---', '{}'])('%j yields the defaults', (content) =>
    expect(fromFile(content)).toEqual(defaults),
  );

  test('a name that looks like a number keeps its spelling', () =>
    expect(fromFile('nodeName: 010').nodeName).toBe('010'));

  test('checks can share keys through an anchor', () => {
    const { custom } = fromFile('custom:\n- &db {name: a, type: tcp, host: db, port: 1}\n- {<<: *db, name: b}');
    expect(custom[1]).toEqual({ ...custom[0], name: 'b' });
  });
});

describe('messages', () => {
  const check = (keys: string) => `custom:\n  - name: a\n    ${keys.replaceAll('; ', '\n    ')}`;

  test.each([
    ['peers: 8\ninterval: 5', 'line 2: interval: "5" has no unit; write 5s or 5ms'],
    ['interval: 50ms', 'line 1: interval: "50ms" is not allowed; use a duration from 100ms to 1h'],
    ['\nhairpin: maybe', 'line 2: hairpin: "maybe" is not allowed; use auto, on or off'],
    ['dnsBudget: 1.000', 'dnsBudget: "1.000" is not allowed; use a whole number'],
    ['\nhairpin_port: 1', 'line 2: hairpin_port: unknown key; did you mean hairpinPort?'],
    ['intreval: 1s', 'did you mean interval?'],
    ['__proto__: {peers: 1}', '__proto__: unknown key'],
    ['version: 2', 'version: "2" is not allowed; use 1'],
    ['nodeIps:\n- 10.0.0.1\n- 010.0.0.2', 'line 3: nodeIps[1]: "010.0.0.2" is not allowed'],
    ['peers: 1\npeers: 2', 'line 2: not valid YAML: this key is given twice'],
    ['peers: 1\n---\npeers: 2', 'line 2: a second YAML document'],
    ['custom:\n\t- name: a', 'line 2: not valid YAML: it is indented with a tab'],
    ['```yaml\npeers: 1\n```', 'line 1: not valid YAML: remove the ``` lines'],
    ['peers=8', 'line 1: "peers=8" is not allowed; use "key: value" lines'],
    ['interval: 10m', 'line 1: interval: the window (5m) is shorter than the interval (10m)'],
    ['httpPort: 9474', 'httpPort and echoPort are both 9474'],
    [check('type: tcp; host: db'), 'line 2: custom[0].port: this key is required'],
    [check('host: db'), 'custom[0].type: this key is required'],
    [check('tpye: tcp'), 'line 3: custom[0].tpye: unknown key; did you mean type?'],
    [check('type: icmp; host: db; port: 1'), 'line 5: custom[0].port: unknown key; the keys here are'],
    [check('type: icmp; host: 10.0.0.300'), 'custom[0].host: "10.0.0.300" is not allowed'],
    [check('type: icmp; host: db; cron: "0 0 31W 2 *"'), 'line 5: custom[0].cron: no date fits "0 0 31W 2 *"'],
    [check('type: icmp; host: db; cron: "61 * * * *"'), 'line 5: custom[0].cron: "61 * * * *" is not allowed'],
    [
      check('type: icmp; host: db; cron: */5 * * * *'),
      'line 5: not valid YAML: a value that starts with "*" or "&" needs quotes',
    ],
    [
      check('type: icmp; host: db; interval: 1s; cron: "* * * * *"'),
      'line 6: custom[0].cron: give either interval or cron',
    ],
    [check('type: icmp; host: 10.0.0.1; family: ipv6'), '"ipv6" does not fit an ipv4 address'],
    [check('type: http; url: http://a.example; caFile: ca.pem'), 'custom[0].caFile: it needs an https:// URL'],
    [check('type: icmp; host: db; timeout: 2m'), 'custom[0].timeout: "2m" is not allowed; use a duration from 10ms'],
    [check('type: icmp; host: db; labels: {node: a}'), 'line 5: custom[0].labels.node: pathprobe or Prometheus sets'],
    [check('type: icmp; host: db; labels: {my-team: a}'), 'custom[0].labels.my-team: a label name has'],
    [check('type: icmp; host: db; labels: {constructor: a}'), 'labels.constructor: this name cannot be used'],
    [check('type: icmp; host: db; labels: [a]'), 'custom[0].labels: use "name: value" lines'],
    [check(`type: icmp; host: db; labels: {${[...'abcdefghi'].map((key) => `${key}: x`)}}`), 'at most 8 labels'],
    [check('type: http; url: http://a; method: FETCH'), 'custom[0].method: "FETCH" is not allowed; use GET, HEAD'],
    [check('type: http; url: http://a; method: head; expectText: ok'), 'a HEAD request has no text'],
    [check('type: http; url: http://a; headers: {Connection: close}'), 'pathprobe sets Connection itself'],
    [check('type: http; url: http://a; headers: {a: b, A: c}'), 'headers: a is given twice'],
    ['services: [shop/cart]', 'services[0]: "shop/cart" is not allowed; use namespace/name:port'],
    ['services: ["shop/cart:70000"]', '"shop/cart:70000" is not allowed'],
    ['services:\n- {name: "a/b:1", severity: low}', 'line 2: services[0].severity: "low" is not allowed'],
    ['services:\n- {name: "a/b:1", path: healthz}', 'services[0].path: "healthz" is not allowed; use a path'],
    ['services:\n- {name: "a/b:1", path: "/a b"}', 'services[0].path: "/a b" is not allowed'],
    ['services:\n- {name: "a/b:1", labels: {namespace: x}}', 'services[0].labels.namespace: pathprobe or'],
    ['custom:\n- {name: a, type: icmp, host: b, nodes: 3}', 'custom[0].nodes: "3" is not allowed; use few or all'],
    ['custom:\n- {name: a, type: icmp, host: b, nodeSelector: pool=a}', 'nodeSelector: use "name: value" lines'],
    ['custom:\n- {name: a, type: icmp, host: b, nodeSelector: {}}', 'nodeSelector: it has no label'],
    ['custom:\n- {name: a, type: icmp, host: b, nodeSelector: {a b: c}}', 'this is no name of a Kubernetes label'],
    ['custom:\n- {name: a, type: icmp, host: b, nodeSelector: {a: "b,c"}}', 'nodeSelector.a: "b,c" is not allowed'],
    ['custom:\n- {name: a, type: icmp, host: b, nodes: all, nodeSelector: {a: ""}}', 'either nodes or nodeSelector'],
    ['services:\n- a/b:1\n- {name: "a/b:1", severity: warning}', 'a/b:1 is given twice'],
    [check('type: dns; query: a; recordType: A; expect: fd00::1'), '"fd00::1" cannot be in an A record'],
    [
      'custom:\n- {name: a, type: icmp, host: x}\n- {name: a, type: icmp, host: y}',
      'line 3: custom[1].name: "a" is used twice',
    ],
  ])('%j', (content, message) => expect(refusal(() => fromFile(content))).toContain(message));

  test.each([
    'Authorization:Bearer hunter2',
    'Authorization: Bearer hunter2',
    '["Authorization: Bearer hunter2"]',
    '{Authorization:Bearer hunter2}',
    '{Cookie: a=b, hunter2}',
    '{Authorization: [hunter2]}',
    '{Authorization: "hunter2\\r\\nX: y"}',
    '{Authorization: hunter2é}',
    '{Host: hunter2/x}',
  ])('a refusal of the headers %s keeps the secret', (headers) => {
    const message = refusal(() => fromFile(check(`type: http; url: http://a; headers: ${headers}`)));
    expect(message).toContain('line 5');
    expect(message).not.toContain('hunter2');
  });

  test.each([
    [['--hairpin-prot', '1'], {}, '--hairpin-prot: unknown flag; did you mean --hairpin-port?'],
    [['--peers', '--icmp'], {}, '--peers: it needs a value, as in --peers N'],
    [['--peers', '-1'], {}, '--peers: "-1" is not allowed; use a whole number from 1 to 256, in plain digits'],
    [['stray'], {}, 'unexpected argument "stray"; settings are given as --name value'],
    [['--config', '/no/such.yaml'], {}, 'cannot read /no/such.yaml: there is no such file'],
    [[], { PATHPROBE_VARIANT: 'node' }, 'PATHPROBE_VARIANT: "node" is not allowed; use host or pod'],
    [[], { PATHPROBE_INTERVALL: '1s' }, 'PATHPROBE_INTERVALL: unknown variable; did you mean PATHPROBE_INTERVAL?'],
  ])('%j %j', (args, env, message) => expect(refusal(() => loadSettings(args, env))).toBe(message));
});

test('paths are switched off and acknowledged by name, in any case, and a wrong name is explained', () => {
  expect(loadSettings(['--disable', 'mtu, Service_Hairpin/IPv6', '--acknowledge=node_ip/UDP'], {})).toMatchObject({
    disable: [{ path: 'mtu' }, { path: 'service_hairpin', family: 'ipv6' }],
    acknowledge: [{ path: 'node_ip', protocol: 'udp' }],
  });
  expect(() => loadSettings(['--disable', 'node-ip'], {})).toThrow('did you mean node_ip?');
  expect(() => loadSettings(['--disable', 'pod/udp'], {})).toThrow('ipv4 or ipv6');
});
