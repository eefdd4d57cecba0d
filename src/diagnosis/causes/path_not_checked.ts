import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { onNode, WHOLE_CLUSTER, type Cause } from '../cause.ts';
import { isAt } from '../fault.ts';
import { RAISE } from '../thresholds.ts';

/** What has never worked is not broken. Only pathprobe is blind there, so this is a warning. */
export default {
  name: 'path_not_checked',
  layer: 'other',
  accountsFor: ['port_filtered'],
  explain(fault) {
    const isFirewall = isAt(fault, 'firewall', 'all_firewalls', 'path') && !fault.partial;
    if (!isFirewall || !fault.failing.every(({ mayBeClosed }) => mayBeClosed)) return undefined;
    return {
      subject: 'closed port',
      subjectKind: 'check',
      severity: 'warning',
      closes: true,
      holdMs: isAt(fault, 'path') ? RAISE.unexplainedHoldMs : RAISE.agentHoldMs,
      summary: 'A firewall has always stopped these probes.',
      next: [],
    };
  },
  withoutProbes({ warnedOf = [], inventory }) {
    // A policy is why the pod agent is cut off, and has a warning of its own.
    const ignored = warnedOf.some(({ reason }) => reason === 'policy') ? ['policy', 'isolated'] : [];
    const lines = warnedOf.filter(({ reason }) => !ignored.includes(reason));
    if (lines.length === 0) return undefined;
    const isIsolated = lines.every(({ reason }) => reason === 'isolated');
    // The MTU probes go with the echoes.
    const names = distinct(
      lines.filter(({ path }) => path !== 'mtu').map(({ path, protocol }) => `${path}/${protocol}`),
    ).sort();
    return {
      ...(isIsolated ? onNode(inventory.node) : WHOLE_CLUSTER),
      severity: 'warning',
      holdMs: RAISE.notCheckedHoldMs,
      summary: `pathprobe does not check ${listOf(names) || 'mtu'}, which has never worked here, so it would miss a fault there.`,
      evidence: [
        ...distinct(lines.map(({ message }) => message)),
        ...(isIsolated
          ? []
          : [`If that is meant, end this warning with the setting acknowledge: [${names.join(', ') || 'mtu'}]`]),
      ],
      next: ['kubectl pathprobe status  # lists all that is not checked', 'kubectl get networkpolicy -A'],
    };
  },
} satisfies Cause;
