import { ownObservations } from '../../../engine/evidence.ts';
import { onNode, type Cause } from '../../../engine/explain/cause.ts';
import { changing, command, iptables } from '../../../engine/explain/commands.ts';
import { showRules } from '../../../engine/explain/firewall-rules.ts';
import { measurements } from '../../../engine/explain/words.ts';
import { isAt } from '../../../engine/fault.ts';
import { worksSince } from '../../../engine/observations.ts';
import { isApiServer, isRedirect, reachApi } from '../observations.ts';

/** A redirect that is being removed from all nodes has vanished from the others by then. */
const HOLD_MS = 2500;
/** A redirect counts as working elsewhere if it did so this recently. Those checks run every 10 s. */
const CONTRAST_MS = 12_000;

export default {
  name: 'hairpin_redirect_missing',
  layer: 'api',
  breaks: 'api',
  traceSymptoms: ['named_port'],
  staysPerNode: true,
  explain(fault, evidence) {
    if (!isAt(fault, 'redirect')) return undefined;
    const node = fault.component.name;
    const own = ownObservations(evidence);
    // The redirect is removed node by node, so only a success during the latest failures shows that it is still meant.
    const since = Math.max(fault.since, fault.lastFailureAt - CONTRAST_MS);
    const working = own.filter((check) => isRedirect(check) && worksSince(check, since));
    // It has been taken away everywhere, and `hairpin: auto` is about to notice.
    if (working.length === 0 && evidence.settings.hairpin !== 'on') return 'harmless';

    const [check] = fault.failing;
    const onlyFromItself = fault.failing.every(({ path, variant }) => path === 'hairpin' && variant === 'host');
    // A redirect that others still pass on this very node is not being removed.
    const isKept = working.some((other) => other.node === node && worksSince(other, fault.since + HOLD_MS));
    const apiPort = own.find((other) => isApiServer(other) && other.node === node)?.port ?? 443;
    const rule = command`-d ${check.address} -p tcp --dport ${check.port} -j REDIRECT --to-port ${apiPort}`;
    return {
      ...onNode(node),
      holdMs: isKept ? undefined : HOLD_MS,
      summary: onlyFromItself
        ? `${node} cannot reach the API server on its own port ${check.port}: the redirect is in PREROUTING, which a node's own traffic skips.`
        : `Port ${check.port} on ${node} does not lead to the API server: its redirect is missing.`,
      evidence: measurements(
        working.toSorted((a, b) => Number(b.node === node) - Number(a.node === node)).slice(0, 2),
        fault.since,
      ),
      next: [
        reachApi(check),
        showRules(node, check, `-t nat | grep ${check.port}`, `| grep ${check.port}`),
        changing(
          iptables(node, check, `-t nat -A ${onlyFromItself ? 'OUTPUT' : 'PREROUTING'} ${rule}`, 'the usual fix'),
        ),
      ],
    };
  },
} satisfies Cause;
