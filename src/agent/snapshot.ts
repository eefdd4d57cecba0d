import * as v from 'valibot';
import type { Facts } from '../model/facts.ts';
import type { Observation } from '../model/observation.ts';
import { readAgentReport } from '../wire/report-schema.ts';
import type { AgentReport } from '../model/report.ts';
import { amount, list, maybe, name, or, read, text, word } from '../wire/schema-parts.ts';
import { FAMILIES, PATHS, PROTOCOLS, VARIANTS } from '../model/terms.ts';

/** What the two agents of a node tell each other. */
export interface Snapshot {
  node: string;
  report: AgentReport;
  /** It has failures of its own to diagnose. */
  troubled: boolean;
  observations: Observation[];
  facts?: Facts;
}

const MOST = { observations: 1000, routes: 200, interfaces: 50, ports: 8 };

// An observation of a path that only a newer agent knows is left out: that agent diagnoses it.
const observation = v.object({
  key: text(1200),
  variant: v.picklist(VARIANTS),
  path: v.picklist(PATHS),
  target: name,
  node: maybe(name),
  role: maybe(word),
  address: name,
  port: amount,
  protocol: v.picklist(PROTOCOLS),
  family: v.picklist(FAMILIES),
  matters: v.boolean(),
  reason: maybe(word),
  message: maybe(text(200)),
  detail: maybe(text(200)),
  state: v.picklist(['up', 'suspect', 'down']),
  streak: amount,
  okAge: amount,
  failureAge: amount,
  troubleAge: amount,
  tried: amount,
  lost: amount,
  firstLossAge: amount,
  lastLossAge: amount,
});

const byFamily = or(v.object({ ipv4: maybe(v.boolean()), ipv6: maybe(v.boolean()) }), {});

const facts = v.object({
  forwarding: byFamily,
  bridgeNetfilter: byFamily,
  conntrack: maybe(v.object({ count: amount, max: amount })),
  interfaces: or(
    list(
      v.object({
        name: word,
        mtu: maybe(amount),
        tunnel: maybe(word),
        recent: maybe(v.object({ seconds: amount, sent: amount, received: amount, errors: amount, dropped: amount })),
      }),
      MOST.interfaces,
    ),
    [],
  ),
  routes: or(
    list(
      v.object({
        address: word,
        prefix: maybe(word),
        interface: maybe(word),
        gateway: maybe(word),
        neighbourFailed: maybe(v.boolean()),
      }),
      MOST.routes,
    ),
    [],
  ),
  tunnelPorts: or(list(amount, MOST.ports), []),
});

const snapshot = v.object({
  node: name,
  report: v.unknown(),
  troubled: or(v.boolean(), false),
  observations: or(list(observation, MOST.observations), []),
  facts: maybe(facts),
});

export function readSnapshot(json: unknown): Snapshot | undefined {
  const rest = read(snapshot, json);
  const report = rest && readAgentReport(rest.report);
  return (
    report && { ...rest, report, observations: rest.observations.filter(({ variant }) => variant === report.variant) }
  );
}

/** The observations as they are `ms` after the snapshot was taken. */
export const aged = (observations: Observation[], ms: number): Observation[] =>
  observations.map((o) => ({
    ...o,
    okAge: o.okAge + ms,
    failureAge: o.failureAge + ms,
    troubleAge: o.troubleAge + ms,
    firstLossAge: o.firstLossAge + ms,
    lastLossAge: o.lastLossAge + ms,
  }));
