import type { Evidence, Observed } from '../../engine/evidence.ts';
import type { Step } from '../../engine/explain/commands.ts';
import { dig } from '../../engine/explain/retest.ts';
import { familyOf } from '../../model/address.ts';
import type { Observation } from '../../model/observation.ts';
import { apiName, recordTypeOf } from './checks.ts';

export const isNameserver = ({ path }: Observation): boolean => path === 'dns';
export const isClusterDns = (check: Observation): boolean => isNameserver(check) && check.role !== 'user';
export const isDnsReplica = ({ path }: Observed): boolean => path === 'dns_endpoint';

/** Asks what the check asks. */
export function digAgain(check: Observed, { inventory }: Evidence): Step {
  const { vip } = inventory.api;
  const name = String(check.params?.name ?? apiName(inventory));
  return dig(check, name, recordTypeOf(vip ? familyOf(vip.address) : check.family));
}
