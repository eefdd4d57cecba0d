import { isIP } from 'node:net';
import type { CustomCheck } from '../../config/custom-checks.ts';
import type { CheckSpec } from '../../engine/check.ts';
import { crowding, fieldsFor, hasFewProbers, isProber, nodesOnDuty, type Duty } from '../../engine/plan/duty.ts';
import type { PlanInput } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { PROBERS } from '../../engine/plan/probers.ts';
import { familyOf } from '../../model/address.ts';
import type { ProbeAddress } from '../../model/check.ts';
import { VARIANTS } from '../../model/terms.ts';
import type { CommonProbe } from '../../net/common-probes.ts';
import { USER_TARGET } from './budget.ts';
import type { HttpProbe } from './http.ts';
import { dutiesOf, isForAll } from './nodes.ts';

export type CustomProbe = CommonProbe | HttpProbe;

type CustomSpec = CheckSpec<CustomProbe>;

/** Probes of one healthy target in an `interval`, from all agents. At the default that is 2 a second. */
const PROBES = { all: 10, ofProbers: 8 };
/** The probers send so many probes for each visit. */
const PROBES_PER_VISIT = 4;

const agentsOfNode = ({ variant }: CustomCheck): number => (variant ? 1 : VARIANTS.length);

export function customChecks(input: PlanInput): CustomSpec[] {
  const probed = dutiesOf(input)
    .filter(({ duty }) => duty !== 'visits')
    .map((one) => ({ ...one, intervalMs: intervalOf(one.custom, one.duty, input) }));
  // The user's own times are kept.
  const isFree = ({ interval, cron }: CustomCheck): boolean => !interval && !cron;
  const load = probed
    .filter(({ custom, duty }) => isFree(custom) && duty !== 'stays')
    .reduce((sum, { intervalMs }) => sum + fastInterval(input.settings) / intervalMs, 0);
  return probed.flatMap(({ custom, duty, intervalMs }) =>
    specOf(custom, input, {
      ...fieldsFor(duty),
      intervalMs: intervalMs * (isFree(custom) ? crowding(load, input) : 1),
    }),
  );
}

/** A check with `cron` runs at its own times alone. */
export function customVisits(input: PlanInput): CustomSpec[] {
  const { probers, visitors } = nodesOnDuty(input);
  return dutiesOf(input)
    .filter(({ custom, duty }) => duty === 'visits' && !custom.cron)
    .flatMap(({ custom }) => {
      const ofProbers = Math.max(usualInterval(custom, input), intervalOf(custom, 'prober', input));
      return specOf(custom, input, { intervalMs: ofProbers * Math.max(1, (PROBES_PER_VISIT * visitors) / probers) });
    });
}

function usualInterval(custom: CustomCheck, input: PlanInput): number {
  const share = nodesOnDuty(input).probers / (hasFewProbers(input) ? PROBES.ofProbers : PROBES.all);
  return Math.ceil(fastInterval(input.settings) * Math.max(1, agentsOfNode(custom) * share));
}

/** What is not for a few probers gets its share of `targetBudget` later. */
function intervalOf(custom: CustomCheck, duty: Duty, input: PlanInput): number {
  const { settings, inventory, resident } = input;
  const isSmall = resident && inventory.nodeCount <= PROBERS && !isForAll(custom);
  const wanted = custom.interval ?? (isProber(duty) || isSmall ? usualInterval(custom, input) : fastInterval(settings));
  if (!isProber(duty)) return wanted;
  const agents = nodesOnDuty(input).probers * agentsOfNode(custom);
  return Math.max(wanted, Math.ceil((1000 * agents) / (settings.targetBudget * USER_TARGET.scheduledShare)));
}

function specOf(
  custom: CustomCheck,
  input: PlanInput,
  pace: Pick<CheckSpec, 'intervalMs' | 'use' | 'ofProber'>,
): CustomSpec | [] {
  const { families, icmpFamilies, resident } = input;
  const target = targetOf(custom, input);
  if (!target) return [];
  const family = isIP(target.address) ? familyOf(target.address) : (custom.family ?? families[0] ?? 'ipv4');
  if (custom.type === 'icmp' && !icmpFamilies.includes(family)) return [];
  return {
    ...target,
    ...pace,
    family,
    target: custom.name,
    role: 'user',
    mustFail: custom.mustFail,
    timeoutMs: custom.timeout,
    // A one-shot run ignores cron and probes at once.
    cron: resident ? custom.cron : undefined,
  };
}

function targetOf(custom: CustomCheck, { inventory }: PlanInput): (ProbeAddress & { probe: CustomProbe }) | undefined {
  switch (custom.type) {
    case 'tcp':
      return { address: custom.host, port: custom.port, protocol: 'tcp', probe: { kind: 'connect' } };
    case 'icmp':
      return { address: custom.host, port: 0, protocol: 'icmp', probe: { kind: 'icmp' } };
    case 'dns': {
      const server = custom.server ?? inventory.dns.nameservers[0];
      return (
        server && {
          ...server,
          protocol: 'udp',
          probe: { kind: 'dns', name: custom.query, type: custom.recordType, expect: custom.expect },
        }
      );
    }
    case 'http': {
      const { method, headers, expectStatus, expectText, caFile } = custom;
      const url = new URL(custom.url);
      const secure = url.protocol === 'https:';
      return {
        address: url.hostname.replace(/^\[|\]$/g, ''),
        port: Number(url.port) || (secure ? 443 : 80),
        protocol: secure ? 'https' : 'http',
        probe: { kind: 'http', url: custom.url, method, headers, expectStatus, expectText, caFile },
      };
    }
  }
}
