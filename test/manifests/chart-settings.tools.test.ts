// The chart refuses only what the agent would, and as much of that as it can.
import { expect, test } from 'vitest';
import { RESERVED_LABELS } from '../../src/config/check-labels.ts';
import { RESERVED_HEADERS } from '../../src/config/http-headers.ts';
import { loadSettings } from '../../src/config/load.ts';
import { FAMILIES, PATHS, PROTOCOLS } from '../../src/model/terms.ts';
import { refusal, scratchFiles } from '../config/scratch.ts';
import { chartObjects, helmTemplate, repoText } from './helm.ts';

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
    disable: PATHS.flatMap((path) => [path, ...FAMILIES.map((family) => `${path}/${family}`)]),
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
  [{ custom: [http({ url: 'cart.shop/health' })] }, 'custom[0].url: check "a" needs a URL that starts with http://'],
  [{ custom: [icmp({ cron: 'every 5 min' })] }, 'custom[0].cron: "every 5 min" is not allowed; use a cron expression'],
  [{ custom: [icmp({ cron: 'at 5 past each hour' })] }, 'use a cron expression'],
  [{ custom: [icmp({ cron: '0 24 * * *' })] }, 'use a cron expression'],
  [{ custom: [icmp({ cron: '* * * * *', interval: '1s' })] }, 'either interval or cron'],
  [{ custom: [icmp({ interval: '5 weeks' })] }, 'custom[0].interval: "5 weeks" is not allowed'],
  [{ custom: [icmp({ timeout: '1m' })] }, 'from 10ms to 10s'],
  [{ custom: [icmp({}), icmp({})] }, 'custom[1].name: "a" is used twice'],
  [{ custom: [icmp({ name: 'shop/cart' })] }, 'custom[0].name'],
  [{ custom: [icmp({ type: 'tcp' })] }, 'custom[0].port: a check of type tcp needs this key'],
  [{ custom: [icmp({ port: 1 })] }, 'custom[0].port: a check of type icmp has no such key'],
  [{ custom: [icmp({ host: 'db:5432' })] }, 'with no port'],
  [{ custom: [icmp({ labels: { node: 'a' } })] }, 'labels.node: pathprobe or Prometheus sets this label'],
  [{ custom: [dns({ server: 'ns.example' })] }, 'custom[0].server'],
  [{ custom: [dns({ expect: ['a.example'] })] }, 'custom[0].expect'],
  [{ custom: [http({ caFile: 'ca.pem' })] }, 'it needs an https:// URL'],
  [{ custom: [http({ method: 'HEAD', expectText: 'ok' })] }, 'has no text'],
  [{ custom: [http({ url: 'me:hunter2@a.example' })] }, 'custom[0].url'],
  [{ custom: [http({ headers: { Authorization: 'hunter2\nX: y' } })] }, 'the value of Authorization'],
  [{ custom: [http({ headers: 'Authorization: hunter2' })] }, 'headers'],
  [{ services: 'shop/cart' }, 'settings.services: "shop/cart" is not allowed'],
  [{ services: [{ name: 'cart:80' }] }, 'settings.services: "cart:80" is not allowed'],
  [{ dnsNames: ['https://a.example'] }, 'settings.dnsNames'],
  [{ disable: ['node-ip'] }, 'settings.disable: "node-ip" is not allowed'],
  [{ interval: '2m' }, 'settings.window is shorter'],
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

test('the chart reserves the labels and headers that the agent does', () => {
  const template = repoText('manifests/chart/templates/_validate-checks.tpl');
  expect(template).toContain(`"${RESERVED_LABELS.join(' ')}"`);
  expect(template).toContain(`(list "${RESERVED_HEADERS.join('" "')}")`);
});
