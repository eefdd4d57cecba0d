// CPU for each probe: the agent against blackbox_exporter, with the same probes at the same rate and time.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { row, type Row } from '../table.ts';
import { API_NAME, API_VIP, DNS_VIP, PORTS, WEB } from '../world/addresses.ts';
import { metricIn } from '../world/agents.ts';
import { Namespace } from '../world/network.ts';
import { every, fetchText, kill, scrapeRegularly, start, type Usage, usageOver, waitFor } from '../world/processes.ts';
import { BLACKBOX } from '../world/programs.ts';
import type { World } from '../world/world.ts';

type Kind = 'tcp' | 'dns' | 'icmp' | 'http' | 'https';
type Mix = Partial<Record<Kind, number>>;

const INTERVAL_MS = 5000;
const BEATS = 5;
/** V8 is still compiling during the first minutes, and a single collection shows in a short measurement. */
const WARM_UP_S = 120;
const MEASURE_S = 120;
const QUERY = `${API_NAME}.cluster.local.`;
/** Checks of each kind. `default mix` is what an agent with 8 peers sends, with DNS for its UDP echoes, which blackbox_exporter lacks. */
const MIXES: Record<string, Mix> = {
  'default mix': { tcp: 28, dns: 32, icmp: 18, https: 2 },
  TCP: { tcp: 80 },
  DNS: { dns: 80 },
  ICMP: { icmp: 80 },
  HTTP: { http: 80 },
  HTTPS: { https: 80 },
};

const TARGETS: Record<Kind, string> = {
  tcp: `${WEB}:${PORTS.sink}`,
  dns: DNS_VIP,
  icmp: WEB,
  http: `http://${WEB}/`,
  https: `https://${WEB}:${PORTS.webTls}/`,
};

interface Result extends Usage {
  perSecond: number;
  failed: number;
}

const kindsOf = (mix: Mix): Kind[] =>
  Object.entries(mix).flatMap(([kind, count]) => Array<Kind>(count).fill(kind as Kind));

async function measure(
  world: World,
  child: Parameters<typeof kill>[0],
  counts: () => Promise<[sent: number, failed: number]>,
): Promise<Result> {
  await sleep(world.seconds(WARM_UP_S) * 1000);
  const [before, since] = [await counts(), performance.now()];
  const usage = await usageOver(child, world.seconds(MEASURE_S));
  const after = await counts();
  return {
    ...usage,
    perSecond: ((after[0] - before[0]) * 1000) / (performance.now() - since),
    failed: after[1] - before[1],
  };
}

/** As custom checks. The few probes that the agent sends to itself cost it CPU, and are not counted. */
async function ofAgent(world: World, mix: Mix, address: string, build = world.builds.today): Promise<Result> {
  const at = (name: string): string => join(world.dir, `${address}-${name}`);
  const fields: Record<Kind, object> = {
    tcp: { host: WEB, port: PORTS.sink },
    dns: { query: QUERY, server: DNS_VIP, expect: [API_VIP] },
    icmp: { host: WEB },
    http: { url: TARGETS.http },
    https: { url: TARGETS.https, caFile: join(world.dir, 'ca.crt') },
  };
  writeFileSync(at('inventory.yaml'), stringify({ nodes: [{ name: 'alone', host: address }] }));
  const custom = kindsOf(mix).map((type, index) => ({ name: `${type}-${index}`, type, ...fields[type] }));
  writeFileSync(
    at('settings.yaml'),
    stringify({ nodeName: 'alone', inventory: at('inventory.yaml'), custom }, { aliasDuplicateObjects: false }),
  );
  const namespace = await Namespace.create(address);
  const child = start(
    [...namespace.prefix, ...build.command, 'run', '--config', at('settings.yaml')],
    at('agent.log'),
    build.env,
  );
  const url = `http://${address}:${PORTS.http}/metrics`;
  await waitFor('the agent', 60, () => fetchText(url));
  const stop = scrapeRegularly(url);
  const result = await measure(world, child, async () => {
    const metrics = await fetchText(url);
    return [
      metricIn(metrics, 'pathprobe_probes_total', '"custom"'),
      metricIn(metrics, 'pathprobe_probes_failed_total', '"custom"'),
    ];
  });
  stop();
  await kill(child);
  return result;
}

/** It probes only when asked. It is asked in beats, as the agent probes, over kept connections and with no compression: its cheapest. */
async function ofBlackbox(world: World, mix: Mix, address: string): Promise<Result> {
  const config = join(world.dir, `${address}-blackbox.yaml`);
  const ipv4 = { preferred_ip_protocol: 'ip4' };
  const modules = {
    tcp: { prober: 'tcp', tcp: ipv4 },
    icmp: { prober: 'icmp', icmp: ipv4 },
    http: { prober: 'http', http: ipv4 },
    https: { prober: 'http', http: { ...ipv4, tls_config: { ca_file: join(world.dir, 'ca.crt') } } },
    dns: { prober: 'dns', dns: { ...ipv4, query_name: QUERY, query_type: 'A' } },
  };
  writeFileSync(config, stringify({ modules }, { aliasDuplicateObjects: false }));
  const namespace = await Namespace.create(address);
  const child = start(
    [...namespace.prefix, BLACKBOX, `--config.file=${config}`, `--web.listen-address=${address}:9115`],
    `${config}.log`,
  );
  const base = `http://${address}:9115`;
  await waitFor('blackbox_exporter', 60, () => fetchText(`${base}/metrics`));

  let [sent, failed, beat] = [0, 0, 0];
  const stops = [
    scrapeRegularly(`${base}/metrics`),
    every(INTERVAL_MS / BEATS, async () => {
      const turn = beat++ % BEATS;
      for (const kind of kindsOf(mix).filter((_, index) => index % BEATS === turn)) {
        const answer = await fetchText(
          `${base}/probe?module=${kind}&target=${encodeURIComponent(TARGETS[kind])}`,
        ).catch(() => '');
        sent++;
        if (!answer.includes('\nprobe_success 1')) failed++;
      }
    }),
  ];
  const result = await measure(world, child, () => Promise.resolve([sent, failed]));
  for (const stop of stops) stop();
  await kill(child);
  return result;
}

export async function cost(world: World): Promise<Row[]> {
  const released = ofAgent(world, MIXES['default mix'], '10.0.6.1', world.builds.released);
  const results = await Promise.all(
    Object.entries(MIXES).map(async ([name, mix], index) => {
      const [agent, blackbox] = await Promise.all([
        ofAgent(world, mix, `10.0.4.${index + 1}`),
        ofBlackbox(world, mix, `10.0.5.${index + 1}`),
      ]);
      return { name, agent, blackbox };
    }),
  );
  const each = ({ millicores, perSecond }: Result): number => (millicores * 1000) / perSecond;
  const words = (result: Result): string =>
    `${Math.round(each(result))} µs at ${result.perSecond.toFixed(1)}/s${result.failed > 0 ? `, ${result.failed} FAILED` : ''}`;
  return [
    ...results.map(({ name, agent, blackbox }, index) =>
      row(`CPU for each probe, ${name}`, each(agent) / each(blackbox), 'of blackbox_exporter', {
        atMost: index === 0 ? 0.43 : undefined,
        note: `${words(agent)} against ${words(blackbox)}`,
      }),
    ),
    row(
      'The same for the release, default mix',
      each(await released) / each(results[0].blackbox),
      'of blackbox_exporter',
      { note: words(await released) },
    ),
    row("blackbox_exporter's RSS, default mix", results[0]!.blackbox.rss, 'MiB'),
    row("blackbox_exporter's anonymous memory", results[0]!.blackbox.anonymous, 'MiB'),
  ];
}
