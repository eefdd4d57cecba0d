// The endings of a name that does not resolve.
import { listOf } from '../util/text.ts';
import { byFinding, byPolicy } from './conclude-blame.ts';
import { noSuchService } from './conclude-service.ts';
import type { TraceFacts } from './facts.ts';
import { fullName } from '../discovery/objects/fields.ts';
import type { TraceConclusion } from './result.ts';
import type { Lookup } from './walk-format.ts';

function byDnsPolicy({ source, target, destination }: TraceFacts): TraceConclusion | undefined {
  const { pod } = source;
  if (!pod || pod.usesClusterDns || pod.dnsPolicy === 'None' || !destination.service) return undefined;
  const why = pod.hostNetwork
    ? "it is on its node's network, where only dnsPolicy ClusterFirstWithHostNet uses the cluster's DNS"
    : `its dnsPolicy is ${pod.dnsPolicy}, which does not use the cluster's DNS`;
  return { ending: 'name_not_found', summary: `${source.label} cannot resolve ${target.host}: ${why}.` };
}

function notFound(facts: TraceFacts, { nameservers }: Lookup): TraceConclusion {
  const { source, target, destination } = facts;
  const { service, isMissing } = destination;
  const opening = `${source.label} cannot resolve ${target.host}`;
  if (service?.externalName !== undefined) {
    const alias = `Service ${fullName(service)} is an alias of ${service.externalName}`;
    return { ending: 'name_not_found', summary: `${opening}: ${alias}, for which DNS gives no address.` };
  }
  const unknown = `${opening}: ${listOf(nameservers)} knows no such name`;
  if (service) {
    const what = `${unknown}, though Service ${fullName(service)} exists`;
    return byFinding(facts, 'answer', what) ?? { ending: 'name_not_found', summary: `${what}.` };
  }
  const noService = isMissing && target.service ? `, and there is no Service ${fullName(target.service)}` : '';
  return { ending: 'name_not_found', summary: `${unknown}${noService}.` };
}

export function concludeName(facts: TraceFacts, lookup: Lookup): TraceConclusion {
  const { source, target, dnsDenial } = facts;
  const byOwnSetting = byDnsPolicy(facts);
  if (byOwnSetting) return byOwnSetting;
  // This holds even if the end of the search list meets a dead upstream. A name with a dot may be of the internet.
  const isUnknownToDns = lookup.queries.some(({ reason }) => reason === 'not_found');
  if (isUnknownToDns && facts.destination.isMissing && target.service && !target.host.includes('.'))
    return noSuchService(target.service);
  if (lookup.outcome === 'not_found') return notFound(facts, lookup);

  const opening = `${source.label} cannot resolve ${target.host}`;
  if (dnsDenial) return byPolicy(`${source.label} cannot reach DNS to resolve ${target.host}`, dnsDenial, 'DNS');
  const why = lookup.queries.findLast(({ reason }) => reason === lookup.outcome)?.detail;
  const what = `${opening}: ${why ?? '/etc/resolv.conf names no nameserver'}`;
  return byFinding(facts, 'name', what) ?? { ending: 'dns_failing', summary: `${what}.` };
}
