// Which faults of the platform explain an application's failures, so that its team is left alone.
import { nodesNamed, type Cause, type Subject } from '../../engine/explain/cause.ts';
import type { Verdict } from './verdict.ts';
import { isSilent } from './walk.ts';

export interface PlatformFault extends Subject, Pick<Cause, 'breaks'> {
  /** It has no finding yet. */
  isSuspicion: boolean;
  /** Its node has said so in an echo, which tells neither its severity nor which pods it hits. */
  isHearsay?: boolean;
}

/** No fault of the network looks like these. */
const ALWAYS_OWN: Verdict['hop'][] = ['no_such_service', 'no_such_port', 'target_port', 'certificate', 'policy'];

export function explains(fault: PlatformFault, verdict: Verdict, prober: string): boolean {
  const { hop, failing } = verdict;
  if (ALWAYS_OWN.includes(hop)) return false;
  const named = nodesNamed(fault);
  if (fault.isHearsay)
    return failing.length > 0 && failing.every((one) => isSilent(one) && named.includes(one.node ?? ''));
  // An answer has crossed whatever lies between the zones.
  const isAnswer = failing.length > 0 && failing.every(({ kind, failure }) => kind === 'backend' && failure?.status);
  const isWide = fault.subjectKind === 'cluster' || (fault.subjectKind === 'zone' && !isAnswer);
  // The API says that there are no endpoints, wherever the prober is.
  const ends = hop === 'no_endpoints' ? [] : [prober, ...verdict.nodes];
  const isOnWay = isWide || named.some((node) => ends.includes(node));
  const isRefused = failing.length > 0 && failing.every(({ failure }) => failure?.reason === 'refused');
  switch (fault.breaks) {
    case 'node':
    case 'pod-network':
      // A lookup that gets no answer may have gone to a replica on any node.
      if (hop === 'name' && failing.some(({ failure }) => failure?.reason === 'timeout')) return true;
      return isOnWay && !(hop === 'backend' && isRefused);
    case 'service-proxy':
      return isOnWay && !(hop === 'backend' && isRefused);
    case 'dns':
      return hop === 'name' || (isWide && !isRefused);
    case 'large-packets':
      return isOnWay && failing.some(({ failure }) => failure?.reason === 'no_reply');
    default:
      return false;
  }
}
