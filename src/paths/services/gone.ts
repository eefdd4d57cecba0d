// A named Service that has worked and is gone fails its clients. One that never existed is a slip in the settings.
import type { Check } from '../../engine/check.ts';
import type { Evidence } from '../../engine/evidence.ts';
import type { Explanation } from '../../engine/explain/cause.ts';
import { command, local } from '../../engine/explain/commands.ts';
import type { ProvenTargets } from '../../engine/path.ts';
import { keyForAll } from '../../engine/results/successes.ts';
import { serviceNamed } from '../../model/inventory.ts';
import { serviceLabel, type ServiceInfo, type UnusableService } from '../../model/service.ts';
import { ownerOfService } from './observations.ts';

/** The reason of its line under "not checked". */
export const GONE = 'service_gone';
const EXISTED = keyForAll('existed ');

/** The label that follows has the number for which the port's name stood. */
const existedAs = (alias: string): string => keyForAll(`${alias} was `);

export const provesService = ({ role, target, alias }: Check): string[] =>
  role === 'user' ? [EXISTED + target, ...(alias ? [existedAs(alias) + target] : [])] : [];

const prefixOf = ({ namespace, name }: UnusableService): string => `${namespace}/${name}:`;

/** The label under which it has worked, if it has. That has the number of a port that the settings name by a word. */
export function formerLabel(
  service: UnusableService,
  probed: ServiceInfo[],
  provenTargets: ProvenTargets,
): string | undefined {
  if (service.reason === 'external_name') return undefined;
  const [prefix, own] = [prefixOf(service), serviceLabel(service)];
  if (typeof service.port === 'number') return provenTargets(EXISTED).find((label) => label === own);
  // The Events give no port's name, so their subjects may be of another port, or of the NodePort with its higher number.
  return provenTargets(existedAs(own))
    .filter((label) => label.startsWith(prefix) && !serviceNamed(label, probed))
    .sort((a, b) => Number(a.slice(prefix.length)) - Number(b.slice(prefix.length)))[0];
}

export function goneServices({ warnedOf = [], inventory }: Evidence): Explanation[] {
  return warnedOf.flatMap(({ reason, service: subject = '', message }): Explanation | [] => {
    const service = inventory.unusableServices?.find((one) => subject.startsWith(prefixOf(one)));
    if (reason !== GONE || !service) return [];
    return {
      subject,
      subjectKind: 'check',
      severity: service.severity,
      owner: ownerOfService(service),
      summary: message,
      next: [local(command`kubectl -n ${service.namespace} get services`)],
    };
  });
}
