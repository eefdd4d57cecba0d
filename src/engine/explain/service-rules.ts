import { platformIn, type Evidence, type Observed } from '../evidence.ts';
import { command, iptablesFor, local, onHost, withOwnProgram, type Step } from './commands.ts';

/** The steps that show what this node's Service proxy does with a check's address. */
export function showServiceRules(check: Observed, evidence: Evidence): Step[] {
  const { node } = evidence.inventory;
  const { proxy = '' } = platformIn(evidence);
  const filter = command`grep -A3 -wF ${check.address}`;
  if (proxy === 'cilium') {
    const pod = command`kubectl -n kube-system get pods -o name -l k8s-app=cilium --field-selector spec.nodeName=${node}`;
    return [local(`kubectl -n kube-system exec $(${pod}) -- cilium-dbg service list | ${filter}`)];
  }
  const iptablesRules = withOwnProgram(node, `${iptablesFor(check)}-save -t nat | ${filter}`);
  switch (proxy) {
    case 'iptables':
      return [iptablesRules];
    case 'nftables':
      return [onHost(node, `nft list table ${check.family === 'ipv6' ? 'ip6' : 'ip'} kube-proxy | ${filter}`)];
    case 'ipvs':
      return [onHost(node, `ipvsadm -Ln | ${filter}`)];
    case 'ovn-kubernetes':
      return [withOwnProgram(node, `ovs-ofctl dump-flows br-int | ${filter}`)];
    default:
      return [iptablesRules, onHost(node, `(nft list ruleset; ipvsadm -Ln) 2>/dev/null | ${filter}`)];
  }
}
