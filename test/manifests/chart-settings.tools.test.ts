// The chart refuses only what the agent would, and as much of that as it can.
import { expect, test } from 'vitest';
import { FAMILIES, PROTOCOLS } from '../../src/model/terms.ts';
import { PATH_NAMES } from '../../src/registry.ts';
import { refusal, scratchFiles } from '../config/scratch.ts';
import { loadSettings } from '../support/settings.ts';
import { chartObjects, helmTemplate } from './helm.ts';

const write = scratchFiles();
const agentsRefusal = (text: string) => refusal(() => loadSettings(['--config', write('settings.yaml', text)], {}));

function chartsRefusal(values: object) {
  try {
    helmTemplate(values);
    return undefined;
  } catch (error) {
    return String(error.stderr);
  }
}

const http = (more: object) => ({ name: 'a', type: 'http', url: 'http://a.example', ...more });
const icmp = (more: object) => ({ name: 'a', type: 'icmp', host: 'a.example', ...more });
const dns = (more: object) => ({ name: 'a', type: 'dns', query: 'a.example', ...more });

const ODD_CHECKS = [
  ...[
    '',
    '@Daily',
    ' */5  *\t* * * ',
    '0 0 9-17 * jan-Mar mon-fri',
    '0 0 L * ?',
    '0 0 * * 5#2',
    '08,59 23 31 12 7',
  ].map((cron) => icmp({ cron })),
  ...['100ms', '1.5 Min', '1d', '1h 30m', '.5s', '2 seconds '].map((interval) => icmp({ interval })),
  ...['_a.Example.', ' db ', '10.0.0.1', '[10.0.0.1]', '::1', '[fd00::1]', 'fe80::1%eth0', '::ffff:10.0.0.1'].map(
    (host) => icmp({ host }),
  ),
  ...['', '10.0.0.2', '10.0.0.2:5353', 'fd00::2', '[fd00::2]:53'].map((server) => dns({ server })),
  ...['', '10.0.0.1, 10.0.0.2,', ['fd00::1'], []].map((expected) => dns({ query: 'A.example.', expect: expected })),
  ...[' HTTP://a.example/ü?x=1#y ', 'https://me:p@ss@[fd00::1]:8443'].map((url) => http({ url, caFile: '' })),
  http({ type: 'https', url: 'HTTPS://a.example', caFile: '/not/in/caFiles.pem', expectStatus: 200 }),
  http({ method: 'POST', headers: { Host: 'b.example', 'X-Empty': '' }, expectText: 'ok\n', timeout: '10s' }),
  icmp({ cron: '', interval: '1s', labels: { team: 'Zahlungen & Co' } }),
];

test.each([
  {
    custom: ODD_CHECKS.map((check, index) => ({ ...check, name: ` Prüfung ${index}._-` })),
    services: ['a/b:080', 'a/b:http-2', { name: 'a/c:80', severity: 'warning' }],
    disable: PATH_NAMES.flatMap((path) => [path, ...FAMILIES.map((family) => `${path}/${family}`)]),
    acknowledge: PROTOCOLS.map((protocol) => `Node_IP / ${protocol}`),
    apiLoadBalancer: 'https://[fd00::1]:6443/',
    interval: '1h',
    window: '60 min',
  },
  { services: 'a/b:80, a/c:81,', dnsNames: 'a.example., _b', disable: '', clusterDomain: '', apiLoadBalancer: '' },
])('what the agent accepts, however it is spelt, the chart accepts: %#', (settings) => {
  expect(agentsRefusal(chartObjects({ settings })['ConfigMap/pathprobe'].data['settings.yaml'])).toBeUndefined();
});

test.each([
  [{ custom: [http({ url: 'http://me:hunter2@a.example:65536/' })] }, 'with any port from 1 to 65535'],
  [{ custom: [http({ url: 'cart.shop/health' })] }, "custom/0/url': value must be 'a URL that starts with http://"],
  [{ custom: [icmp({ cron: 'every 5 min' })] }, "custom/0/cron': value must be 'a cron expression"],
  [{ custom: [icmp({ cron: 'at 5 past each hour' })] }, 'a cron expression'],
  [{ custom: [icmp({ cron: '0 24 * * *' })] }, 'a cron expression'],
  [{ custom: [icmp({ cron: '* * * * *', interval: '1s' })] }, 'either interval or cron'],
  [{ custom: [icmp({ interval: '5 weeks' })] }, "custom/0/interval': value must be 'a duration from 100ms to 24h"],
  [{ custom: [icmp({ timeout: '1m' })] }, 'from 10ms to 10s'],
  [{ custom: [icmp({}), icmp({})] }, 'custom[1].name: "a" is used twice'],
  [{ custom: [icmp({ name: 'shop/cart' })] }, 'custom/0/name'],
  [{ custom: [icmp({ type: 'tcp' })] }, "custom/0': missing property 'port'"],
  [{ custom: [icmp({ port: 1 })] }, "custom/0': additional properties 'port' not allowed"],
  [{ custom: [icmp({ host: 'db:5432' })] }, 'with no port'],
  [
    { custom: [icmp({ labels: { node: 'a' } })] },
    "labels/node': value must be 'absent: pathprobe or Prometheus sets this label",
  ],
  [{ custom: [dns({ server: 'ns.example' })] }, 'custom/0/server'],
  [{ custom: [dns({ expect: ['a.example'] })] }, 'custom/0/expect'],
  [{ custom: [http({ caFile: 'ca.pem' })] }, 'it needs an https:// URL'],
  [{ custom: [http({ method: 'HEAD', expectText: 'ok' })] }, 'has no text'],
  [{ custom: [http({ url: 'me:hunter2@a.example' })] }, 'custom/0/url'],
  [{ custom: [http({ headers: { Authorization: 'hunter2\nX: y' } })] }, 'headers/Authorization'],
  [{ custom: [http({ headers: { 'Bearer hunter2': '' } })] }, 'custom/0/headers'],
  [{ custom: [http({ headers: { Connection: 'close' } })] }, 'pathprobe sets this header itself'],
  [{ custom: [http({ headers: 'Authorization: hunter2' })] }, 'headers'],
  [{ services: 'shop/cart' }, "settings/services': value must be 'namespace/name:port"],
  [{ services: [{ name: 'cart:80' }] }, "settings/services/0/name': value must be 'namespace/name:port"],
  [{ dnsNames: ['https://a.example'] }, 'settings/dnsNames'],
  [{ disable: ['node-ip'] }, "settings/disable/0': value must be 'a path"],
  [{ interval: '10m' }, 'settings.window is shorter'],
  [{ connectTimeout: '1ms' }, 'settings.connectTimeout'],
  [{ httpPort: 9474 }, 'two different ports'],
])('both refuse %j', (settings, message) => {
  expect(agentsRefusal(JSON.stringify(settings))).toBeDefined();
  const said = chartsRefusal({ settings });
  expect(said).toContain(message);
  expect(said).not.toContain('hunter2');
});

test("a check's label cannot be the cluster label, whatever that is named", () => {
  const settings = { custom: [icmp({ labels: { site: 'a' } })] };
  expect(chartsRefusal({ settings, prometheusRule: { clusterLabel: 'site' } })).toContain('labels.site');
});

// A schema cannot add up a duration, so a template has these limits too.
test.each([
  ['interval', (interval) => ({ interval, window: '24h' }), ['99ms', '100ms', '1h', '1h1ms']],
  ['window', (window) => ({ window, interval: '100ms' }), ['99ms', '100ms', '24h', '1d1ms']],
  ['replyTimeout', (replyTimeout) => ({ replyTimeout }), ['9 milliseconds', '10ms', '1 min', '60001ms']],
  ["a check's interval", (interval) => ({ custom: [icmp({ interval })] }), ['99ms', '100ms', '1 day', '24h1s']],
  ["a check's timeout", (timeout) => ({ custom: [icmp({ timeout })] }), ['9ms', '10 msec', '10s', '10.001s']],
])('both have the same limits for %s', (_, settingsWith, durations) => {
  const all = durations.map(settingsWith);
  expect(all.map((settings) => !agentsRefusal(JSON.stringify(settings)))).toEqual([false, true, true, false]);
  expect(all.map((settings) => !chartsRefusal({ settings }))).toEqual([false, true, true, false]);
});
