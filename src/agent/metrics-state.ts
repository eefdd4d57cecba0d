import { ratioMetrics } from '../engine/results/ratio-metrics.ts';
import type { MetricsState } from '../model/metrics.ts';
import { serviceLabel } from '../model/service.ts';
import { APPLICATION } from '../paths/applications/index.ts';
import { WORKLOADS } from '../paths/workloads/index.ts';
import type { Agent } from './agent.ts';
import { findingStates } from './finding-states.ts';

export const longestWindow = ({ prober, options }: Agent): number =>
  Math.max(
    options.settings.window,
    ...[...prober.results.series.values()]
      .filter(({ check }) => check.use === 'ratio' && !check.definition.userDefined && !check.definition.secondary)
      .map(({ windowMs }) => windowMs),
  ) / 1000;

export function metricsState(agent: Agent, processState: { lastProbedAt(): number }): MetricsState {
  const {
    prober: { results, scheduler },
    options,
  } = agent;
  const { node, zone, nodeCount, services } = options.source.current();
  const now = performance.now();
  const expiries = [...results.series.values()].flatMap(({ certificateExpiry }) => certificateExpiry ?? []);
  const { applications } = agent.analyst;
  const totals = agent.analyst.traffic?.totals;
  return {
    node,
    zone,
    variant: options.settings.variant,
    ...ratioMetrics(results, now),
    watchedPaths: [
      ...(totals?.ratios(now).map((one) => ({ ...one, path: WORKLOADS.name })) ?? []),
      ...(applications?.ratios().map((one) => ({ ...one, path: APPLICATION.name })) ?? []),
    ],
    handshakes: totals?.byResult() ?? [],
    zones: results.byZone.totals(),
    checks: [
      ...results.byCheck.totals(),
      ...(applications?.counters().map((one) => ({ ...one, path: APPLICATION.name })) ?? []),
    ],
    checkLabels: new Map([
      ...agent.findingLabels,
      ...services.map((service) => [serviceLabel(service), service.labels ?? {}] as const),
      ...options.settings.custom.map(({ name, labels }) => [name, labels] as const),
    ]),
    findings: findingStates(agent.findings, options.settings.reservedLabels),
    notChecked: agent.analyst.notChecked,
    discarded: results.discarded,
    inventory: options.source.freshness(),
    clusterNodes: nodeCount,
    windowSeconds: longestWindow(agent),
    certificateExpiry: expiries.length > 0 ? Math.min(...expiries) / 1000 : undefined,
    icmpAvailable: options.icmpFamilies.length > 0,
    lastProbedSeconds: (now - processState.lastProbedAt()) / 1000,
    extraProbes: scheduler.extraProbes,
    diagnosisErrors: agent.analyst.errors,
  };
}
