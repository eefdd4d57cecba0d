import type { Observation } from '../model/observation.ts';
import { command, iptablesFor, ssh } from './commands.ts';
import { platformIn, type Evidence } from './evidence.ts';

/** The command that shows what this node's Service proxy does with a check's address. */
export function showServiceRules(check: Observation, evidence: Evidence): string {
  const { node } = evidence.inventory;
  const { proxy = '' } = platformIn(evidence);
  const filter = command`grep -A3 -wF ${check.address}`;
  if (proxy === 'cilium') {
    const pod = command`kubectl -n kube-system get pods -o name -l k8s-app=cilium --field-selector spec.nodeName=${node}`;
    return `kubectl -n kube-system exec "$(${pod})" -- cilium-dbg service list | ${filter}`;
  }
  const dumps = new Map([
    ['iptables', `${iptablesFor(check)}-save -t nat`],
    ['nftables', `nft list table ${check.family === 'ipv6' ? 'ip6' : 'ip'} kube-proxy`],
    ['ipvs', 'ipvsadm -Ln'],
    ['ovn-kubernetes', 'ovs-ofctl dump-flows br-int'],
  ]);
  const dump = dumps.get(proxy) ?? '(iptables-save; ip6tables-save; nft list ruleset; ipvsadm -Ln) 2>/dev/null';
  return ssh(node, `${dump} | ${filter}`);
}
