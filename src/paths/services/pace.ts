// Which of the user's Services this agent probes, how often, and what it exports of them.
import type { CheckSpec } from '../../engine/check.ts';
import { crowding, dutyFor, fieldsFor, isProber, nodesOnDuty, type Duty } from '../../engine/plan/duty.ts';
import type { PlanInput } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { knownBackends, type ServiceInfo } from '../../model/service.ts';
import { VARIANTS } from '../../model/terms.ts';
import { USER_TARGET } from '../custom/budget.ts';
import { SERVICE_CONNECTS } from './budget.ts';

export const SAMPLED_BACKENDS = 3;
export const NODE_PORT_PEERS = 3;

/** Connects to one healthy Service in an `interval`, from all agents. At the default that is under 1.5 a second. */
const CONNECTS = { clusterIp: 4, behind: 2, visits: 1.4 };
/** With more Services, only each one's first prober exports series of it. */
const MOST_IN_FULL = 12;

export type ServicePace = Pick<CheckSpec, 'intervalMs' | 'use' | 'ofProber' | 'isPooled'>;

export interface PacedService {
  service: ServiceInfo;
  clusterIp: ServicePace;
  /** Of its backends and its NodePorts. */
  behind: ServicePace;
  ownNodePort: ServicePace;
}

export const serviceKey = ({ namespace, name }: Pick<ServiceInfo, 'namespace' | 'name'>): string =>
  `${namespace}/${name}`;

/** The most checks that the two agents of a node have of it. */
function checksOfNode(service: ServiceInfo): { clusterIp: number; behind: number } {
  const families = service.clusterIps.length;
  const backends = VARIANTS.length * Math.min(knownBackends(service).length, SAMPLED_BACKENDS);
  const nodePorts = service.nodePort ? families * (VARIANTS.length + NODE_PORT_PEERS) : 0;
  return { clusterIp: VARIANTS.length * families, behind: backends + nodePorts };
}

/** In multiples of `interval`. */
function slowdowns(input: PlanInput, service: ServiceInfo, duty: Duty): { clusterIp: number; behind: number } {
  if (!isProber(duty)) return { clusterIp: 1, behind: 1 };
  const { settings, inventory } = input;
  const checks = checksOfNode(service);
  const within = (count: number, connects: number, perSecond: number): number =>
    Math.max(
      1,
      Math.ceil((nodesOnDuty(input).probers * count) / Math.min(connects, (perSecond * fastInterval(settings)) / 1000)),
    );
  // A headless Service has only its backends.
  const forBehind = CONNECTS.behind + (checks.clusterIp === 0 ? CONNECTS.clusterIp : 0);
  const ofAll = settings.serviceBudget * SERVICE_CONNECTS.scheduledShare;
  return {
    clusterIp: within(checks.clusterIp, CONNECTS.clusterIp, settings.targetBudget * USER_TARGET.scheduledShare),
    behind: within(checks.behind, forBehind, ofAll / inventory.services.length),
  };
}

/** Those that it does not merely visit. */
export function pacedServices(input: PlanInput): PacedService[] {
  const { settings, inventory } = input;
  const probed = inventory.services.flatMap((service) => {
    const duty = dutyFor(input, serviceKey(service));
    return duty === 'visits' ? [] : { service, duty, slower: slowdowns(input, service, duty) };
  });
  const ofNode = probed
    .filter(({ duty }) => duty !== 'stays')
    .reduce((sum, { service, slower }) => {
      const checks = checksOfNode(service);
      return sum + checks.clusterIp / slower.clusterIp + checks.behind / slower.behind;
    }, 0);
  const intervalMs = fastInterval(settings) * crowding(ofNode / VARIANTS.length, input);
  return probed.map(({ service, duty, slower }) => {
    const clusterIp: ServicePace = { ...fieldsFor(duty), intervalMs: intervalMs * slower.clusterIp };
    const behind: ServicePace = { ...fieldsFor(duty), intervalMs: intervalMs * slower.behind };
    if (!isProber(duty) || inventory.services.length <= MOST_IN_FULL)
      return { service, clusterIp, behind, ownNodePort: behind };
    if (duty === 'first') return { service, clusterIp, behind, ownNodePort: { ...behind, isPooled: true } };
    const unseen: ServicePace = { ...behind, use: 'evidence' };
    return { service, clusterIp: { ...clusterIp, isPooled: true }, behind: unseen, ownNodePort: unseen };
  });
}

/** The time between two visits of one agent to one of the Service's addresses. */
export const visitIntervalMs = (input: PlanInput, service: ServiceInfo): number =>
  (fastInterval(input.settings) * nodesOnDuty(input).visitors * checksOfNode(service).clusterIp) / CONNECTS.visits;
