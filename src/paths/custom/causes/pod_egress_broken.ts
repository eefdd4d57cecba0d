import { distinct } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import { onNode, type Cause } from '../../../engine/explain/cause.ts';
import { showFirewall, showMasquerading } from '../../../engine/explain/firewall-rules.ts';
import { isAt } from '../../../engine/fault.ts';
import { worksSince } from '../../../engine/observations.ts';
import { retest } from '../../../engine/explain/retest.ts';
import { contrast } from '../../../engine/explain/words.ts';
import { mayBeOwnEgress, wordOfProbers } from '../egress.ts';

export default {
  name: 'pod_egress_broken',
  layer: 'pod network',
  breaks: 'user-targets',
  traceSymptoms: ['outside'],
  accountsFor: ['custom_check_failing'],
  explain(fault, evidence) {
    const asked = mayBeOwnEgress(fault, evidence) ? wordOfProbers(fault, evidence)?.passesOn : undefined;
    if (!isAt(fault, 'egress') && !asked) return undefined;
    const [check] = fault.failing;
    const { source: node, target: name } = check;
    const same = evidence.observations.filter(({ path, target }) => path === 'custom' && target === name);
    const working = same.filter((other) => worksSince(other, fault.since));
    const elsewhere = distinct([...working.map(({ source }) => source), asked ?? node])
      .filter((one) => one !== node)
      .sort();
    if (elsewhere.length === 0 || !(asked ?? working.some(({ source }) => source === node))) return undefined;
    return {
      ...onNode(node),
      severity: evidence.settings.custom.find((custom) => custom.name === name)?.severity,
      summary: `Pods on ${node} cannot reach the target of check ${name}, though the node itself and pods elsewhere can: their traffic is not masqueraded, or a firewall drops it.`,
      evidence: [
        ...contrast(fault, evidence, (other) => same.includes(other)),
        `The same works from the pods of ${listOf(elsewhere)}`,
      ],
      next: [
        retest(check, evidence),
        showMasquerading(node, check, "compare the masquerading with a healthy node's"),
        showFirewall(node, check, 'forward'),
      ],
    };
  },
} satisfies Cause;
