import type { Agent } from '../agent/agent.ts';
import { marksFor } from '../agent/flow-rechecks.ts';
import { historyRecords } from '../agent/history-exchange.ts';
import { nearbyVerdict } from '../agent/nearby-verdict.ts';
import type { Settings } from '../config/schema.ts';
import { ApiClient } from '../discovery/api/client.ts';
import { Servers } from '../discovery/api/servers.ts';
import { readOpenIncidents } from '../discovery/open-incidents.ts';
import type { Endpoint } from '../model/address.ts';
import type { OpenIncident } from '../model/handover.ts';
import type { FindingRecord } from '../model/history.ts';
import type { InventorySource } from '../model/inventory.ts';
import { Complaints } from '../notify/complaints.ts';
import { eventNameOf } from '../notify/event-pair.ts';
import { Events } from '../notify/events.ts';
import { NodeCondition } from '../notify/node-condition.ts';
import { OwnEviction } from '../notify/own-eviction.ts';
import { OwnerEvents } from '../notify/owner-events.ts';
import type { Witness } from '../notify/witness.ts';
import { Writer } from '../notify/writer.ts';
import { RESTART } from '../engine/thresholds.ts';
import { agentOn } from '../engine/plan/input.ts';

const SIBLING_MS = 20_000;

export const apiClientFor = (source: InventorySource, apiServer: Endpoint): ApiClient =>
  new ApiClient(new Servers(apiServer, () => source.current().api.endpoints), source.credentials);

/** Reads back what the writers of Events have told. */
export function incidentReader(
  settings: Settings,
  source: InventorySource,
  client: Pick<ApiClient, 'get'>,
): () => Promise<OpenIncident[]> {
  const nameOf = (incident: OpenIncident): string =>
    eventNameOf(incident, { settings, inventory: () => source.current() });
  return () => readOpenIncidents({ client, settings, inventory: source.current(), nameOf });
}

/** Starts what writes to the API: the Events and the Node condition if they are on, and a pod's own eviction. */
export function startWriters(agent: Agent, client: Witness['client']): Writer[] {
  const { settings, source, log } = agent.options;
  const startedAt = performance.now();
  const witness: Witness = {
    settings,
    log,
    client,
    inventory: () => source.current(),
    peers: () => agent.prober.peers,
    marksOf: (finding) => marksFor(finding, agent.analyst.holdover.watched, agent.options.markKey?.()),
    nearbyVerdict: () => nearbyVerdict(agent),
    isAfterRestart() {
      const now = performance.now();
      const { node, agents } = source.current();
      const restartedAt = Math.max(startedAt, agent.prober.membership.restartedAt([node], now));
      if (now - restartedAt < RESTART.doubtMs) return true;
      if (settings.variant === 'pod' || !agentOn(agents, node, 'pod')) return false;
      void agent.sibling.refresh(SIBLING_MS);
      return !agent.sibling.lastingParts(now);
    },
    writesForNode: () =>
      settings.variant === 'host' || !agentOn(source.current().agents, source.current().node, 'host'),
    findings() {
      const { status, findings } = agent.verdict();
      return status === 'unknown'
        ? undefined
        : findings.filter((finding) => !agent.analyst.holdover.isHearsay(finding));
    },
  };
  const leftOpen = (): FindingRecord[] => {
    const { findings } = historyRecords(agent, 'all');
    return findings.filter(({ open, seenBy }) => open && seenBy.includes(agent.prober.inventory.node));
  };
  const { applications } = source;
  const jobs = [
    ...(settings.events ? [new Events(witness, leftOpen), new OwnerEvents(witness, leftOpen)] : []),
    ...(settings.events && applications ? [new Complaints(witness, () => applications.complaints())] : []),
    ...(settings.nodeCondition ? [new NodeCondition(witness)] : []),
    ...(settings.variant === 'pod' && settings.podName
      ? [new OwnEviction(witness, settings.namespace, settings.podName)]
      : []),
  ];
  return jobs.map((job) => new Writer(witness, job));
}
