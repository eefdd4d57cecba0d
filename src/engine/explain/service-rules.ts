import { platformIn, type Evidence, type Observed } from '../evidence.ts';
import { command, local, onHost, withOwnProgram, type Step } from './commands.ts';
import { showRules } from './firewall-rules.ts';

/** The steps that show what this node's Service proxy does with a check's address. */
export function showServiceRules(check: Pick<Observed, 'address' | 'family'>, evidence: Evidence): Step[] {
  const { node } = evidence.inventory;
  const { proxy = '' } = platformIn(evidence);
  const filter = command`grep -A3 -wF ${check.address}`;
  if (proxy === 'cilium') {
    const pod = command`kubectl -n kube-system get pods -o name -l k8s-app=cilium --field-selector spec.nodeName=${node}`;
    return [local(`kubectl -n kube-system exec $(${pod}) -- cilium-dbg service list | ${filter}`)];
  }
  // A rule for the address may stand in any table, and not only in the proxy's own.
  const rules = showRules(node, check, `| ${filter}`, `| ${filter}`);
  switch (proxy) {
    case 'iptables':
    case 'nftables':
      return [rules];
    case 'ipvs':
      return [onHost(node, `ipvsadm -Ln | ${filter}`), rules];
    case 'ovn-kubernetes':
      return [withOwnProgram(node, `ovs-ofctl dump-flows br-int | ${filter}`)];
    default:
      return [rules, onHost(node, `ipvsadm -Ln 2>/dev/null | ${filter}`)];
  }
}
