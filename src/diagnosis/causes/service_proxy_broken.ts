import type { Observation } from '../../model/observation.ts';
import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { subjectOf, type Cause } from '../cause.ts';
import { podsOn } from '../commands.ts';
import { isAt, isOneUserService } from '../fault.ts';
import { SILENT } from '../localise/failure-kinds.ts';
import { isEcho } from '../observations.ts';
import { showServiceRules } from '../service-rules.ts';
import { contrast, placeName } from '../words.ts';

export default {
  name: 'service_proxy_broken',
  layer: 'service proxy',
  explain(fault, evidence) {
    if (!isAt(fault, 'proxy', 'all_proxies') || !(fault.failureKinds & SILENT)) return undefined;
    if (isOneUserService(fault)) return undefined;
    const place = subjectOf(fault, evidence);
    const { node } = evidence.inventory;
    const [vip] = fault.failing;
    const addresses = listOf(distinct(fault.failing.map(({ address }) => address)));
    return {
      ...place,
      summary:
        `On ${placeName(place)}, Service address ${addresses} fails${fault.partial ? ' in part' : ''} while its backends ` +
        "answer directly: the Service proxy's rules are stale or missing.",
      evidence: contrast(fault, evidence, (check) => check.variant === vip.variant && isBackendOf(vip, check)),
      next: [`${podsOn(node)}  # find the proxy: kube-proxy, or the network plugin`, showServiceRules(vip, evidence)],
    };
  },
} satisfies Cause;

function isBackendOf(vip: Observation, check: Observation): boolean {
  if (vip.path === 'service_vip') return check.role === 'in_service';
  if (vip.path === 'dns') return check.path === 'dns_endpoint';
  return isEcho(check) && check.path === 'pod' && check.node === check.source;
}
