// Time until a node that loses the API's VIP, or the DNS VIP, names its proxy, as the budgets stretch the intervals.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Check } from '../../../src/engine/check.ts';
import { nodes, row, type Row } from '../table.ts';
import { API_VIP, DNS_VIP } from '../world/addresses.ts';
import type { RealAgent } from '../world/agents.ts';
import type { Json } from '../world/api-server.ts';
import { lose } from '../world/network.ts';
import { plannedChecks } from '../world/planned.ts';
import { poll } from '../world/processes.ts';

const PATIENCE_S = 120;
const TARGET_S: Record<number, number> = { 100: 20, 5000: 60 };
const FAULTS = [
  { name: 'API VIP', address: API_VIP, path: 'service_vip' },
  { name: 'DNS', address: DNS_VIP, path: 'dns' },
] as const;
type Fault = (typeof FAULTS)[number];

interface Trial {
  size: number;
  fault: Fault;
  /** From the fault, and from the first probe that it hit. */
  seconds: number;
  sinceFirstLoss: number;
  cause: string;
}

/** `pair` is the two agents of one node. */
async function trial(pair: RealAgent[], fault: Fault): Promise<Trial> {
  const { node, installation } = pair[0]!;
  const count = (event: string): number => pair.flatMap((agent) => agent.events(event)).length;
  await poll(PATIENCE_S, () => count('finding_raised') === count('finding_cleared'));
  // Out of step with the agents' timers.
  await sleep(Math.random() * 5000);
  const mend = await lose(`ip saddr { ${pair.map(({ address }) => address).join(', ')} } ip daddr ${fault.address}`);
  const cutAt = Date.now();
  // The stand-ins send no reports, so all peers that do may have the same fault, which is then taken for the cluster's.
  const isRight = ({ cause, subject }) => cause === 'service_proxy_broken' && [node, 'cluster'].includes(subject);
  const finding = await poll(PATIENCE_S, () =>
    pair
      .flatMap((agent) => agent.events('finding_raised'))
      .find((event) => isRight(event) && event.severity === 'critical' && Date.parse(event.time) > cutAt),
  );
  const outages = (await Promise.all(pair.map((agent) => agent.json('/v1/history')))).flatMap(
    (history) => history.outages as Json[],
  );
  await mend();
  const namedAt = finding ? Date.parse(finding.time) : Infinity;
  const losses = outages.filter(({ path }) => path === fault.path).map(({ start }) => Date.parse(start));
  // A finding can come before its outage is listed.
  const firstLoss = losses.length > 0 ? Math.min(...losses) : cutAt;
  return {
    size: installation.size,
    fault,
    seconds: (namedAt - cutAt) / 1000,
    sinceFirstLoss: (namedAt - firstLoss) / 1000,
    cause: finding ? `${finding.cause} on the ${finding.subject === node ? 'node' : 'cluster'}` : 'never named',
  };
}

/** Every node suffers both faults, one after the other. */
export async function lostVip(agents: RealAgent[]): Promise<Row[]> {
  const hosts = agents.filter(({ variant }) => variant === 'host');
  const plans = new Map<number, Check[]>();
  for (const host of hosts) plans.set(host.installation.size, await plannedChecks(host));
  const trials = (
    await Promise.all(
      hosts.map(async ({ node }, index) => {
        const pair = agents.filter((agent) => agent.node === node);
        return [await trial(pair, FAULTS[index % 2]!), await trial(pair, FAULTS[1 - (index % 2)]!)];
      }),
    )
  ).flat();

  return FAULTS.flatMap((fault) =>
    [...plans].flatMap(([size, checks]) => {
      const own = trials
        .filter((one) => one.size === size && one.fault === fault)
        .sort((a, b) => a.seconds - b.seconds);
      const interval = Math.min(
        ...checks.filter(({ path }) => path === fault.path).map(({ intervalMs }) => intervalMs / 1000),
      );
      const diagnosis = Math.max(...own.map(({ sinceFirstLoss }) => sinceFirstLoss));
      const measure = `Lost ${fault.name} named, ${nodes(size)}`;
      return [
        row(measure, own.at(-1)!.seconds, 's', {
          atMost: TARGET_S[size],
          note: `slowest of ${own.map(({ seconds }) => seconds.toFixed(1)).join(', ')}; ${[...new Set(own.map(({ cause }) => cause))].join(', ')}`,
        }),
        row(`${measure}, at worst`, interval + diagnosis, 's', {
          how: 'multiplied',
          atMost: TARGET_S[size],
          note: `a whole interval of ${interval.toFixed(1)} s, and ${diagnosis.toFixed(1)} s from the first lost probe`,
        }),
      ];
    }),
  );
}
