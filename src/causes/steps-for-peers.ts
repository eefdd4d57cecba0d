// What to run for a finding that another agent has reported. That agent's words only choose among the steps here:
// every name and address in them is one that this agent knows by itself.
import { ownObservations, type Evidence, type Observed } from '../engine/evidence.ts';
import { nodesNamed, type Cause } from '../engine/explain/cause.ts';
import {
  ALL_POLICIES,
  changing,
  command,
  describeNode,
  iptablesFor,
  local,
  onHost,
  podsOn,
  withOwnProgram,
  type Step,
} from '../engine/explain/commands.ts';
import { showFirewall, showMasquerading, showRules } from '../engine/explain/firewall-rules.ts';
import { retest } from '../engine/explain/retest.ts';
import { showServiceRules } from '../engine/explain/service-rules.ts';
import { wasWatched } from '../engine/watched.ts';
import { familyOf } from '../model/address.ts';
import type { Finding } from '../model/report.ts';
import type { Family } from '../model/terms.ts';

interface Scene {
  /** The node that the finding is about, or else the one that saw it. */
  node: string;
  witness: string;
  subject: string;
  /** The finding's sentence and evidence. */
  words: string;
  family: Family;
  /** This agent's own, in that family. */
  checks: Observed[];
  evidence: Evidence;
}

type Advice = (scene: Scene) => Step[];

const ipOf = (family: Family): string => (family === 'ipv6' ? 'ip -6' : 'ip');

/** One of this agent's checks, as the node that saw the fault would send it. */
function tryFrom(
  { witness, checks, evidence }: Scene,
  variant: Observed['variant'],
  fits: (check: Observed) => boolean,
): Step[] {
  const check = checks.find(fits);
  return check ? [retest({ ...check, source: witness, variant }, evidence)] : [];
}

const onPath =
  (path: string) =>
  (check: Observed): boolean =>
    check.path === path;

const toNode = (scene: Scene, path: string): Step[] =>
  scene.node === scene.witness
    ? []
    : tryFrom(scene, 'host', (check) => check.path === path && check.node === scene.node && check.protocol === 'tcp');

const policies: Advice = ({ evidence }) => [
  local(command`kubectl -n ${evidence.settings.namespace} get networkpolicy`),
];

const SANDBOX_EVENTS = local('kubectl get events -A --field-selector reason=FailedCreatePodSandBox');

const APPLICATION_SUBJECT = /^([a-z\d-]+)\/(service|ingress|httproute)\/([a-z\d.-]+)$/;

const BY_LAYER: Record<Cause['layer'], Advice> = {
  node: (scene) => [
    ...toNode(scene, 'node_ip'),
    describeNode(scene.node),
    onHost(scene.node, `ip -s link show; ${ipOf(scene.family)} route show`),
  ],
  'pod network': (scene) => [
    ...toNode(scene, 'pod'),
    podsOn(scene.node, 'is the network plugin running?'),
    onHost(scene.node, `${ipOf(scene.family)} route show`),
    showFirewall(scene.node, scene, 'forward'),
  ],
  'service proxy'({ node, checks, evidence }) {
    const vip = checks.find(onPath('service_vip'));
    const there = { ...evidence, inventory: { ...evidence.inventory, node } };
    return [podsOn(node, 'is the Service proxy running?'), ...(vip ? showServiceRules(vip, there) : [])];
  },
  api: (scene) => [
    ...tryFrom(
      scene,
      'host',
      ({ path, target, node }) => path === 'api_endpoint' && [target, node].includes(scene.subject),
    ),
    local("kubectl get --raw '/readyz?verbose'"),
  ],
  dns(scene) {
    const { dnsNamespace, dnsSelector } = scene.evidence.settings;
    return [
      ...tryFrom(scene, 'pod', onPath('dns')),
      local(command`kubectl -n ${dnsNamespace} get pods -o wide -l ${dnsSelector}`),
      local(command`kubectl -n ${dnsNamespace} logs --tail=20 --prefix -l ${dnsSelector}`),
    ];
  },
  other(scene) {
    const variant = scene.words.includes(' from pod: ') ? 'pod' : 'host';
    const again = tryFrom(scene, variant, ({ role, target }) => role === 'user' && target === scene.subject);
    return again.length > 0 ? again : [podsOn(scene.node)];
  },
  // Only the probers know its name. That goes to no address: it only selects objects to look at.
  applications({ subject, node }) {
    const [, namespace, kind, name] = APPLICATION_SUBJECT.exec(subject) ?? [];
    if (!namespace || !kind || !name) return [podsOn(node)];
    return [
      local(command`kubectl -n ${namespace} describe ${kind} ${name}`),
      local(command`kubectl -n ${namespace} get pods,endpointslices -o wide`),
    ];
  },
};

/** For the causes that only one node can see, where its layer's steps would miss the point. */
const BY_CAUSE = new Map<string, Advice>(
  Object.entries({
    forwarding_off({ node, family }) {
      const setting = family === 'ipv4' ? 'net.ipv4.ip_forward' : 'net.ipv6.conf.all.forwarding';
      return [
        onHost(node, `sysctl ${setting}`),
        changing(onHost(node, `sysctl -w ${setting}=1`, 'turns forwarding on')),
      ];
    },
    bridge_netfilter_off({ node, family }) {
      const line = `modprobe br_netfilter && sysctl -w net.bridge.bridge-nf-call-${iptablesFor({ family })}=1`;
      return [changing(withOwnProgram(node, line, 'turns it on'))];
    },
    conntrack_full: ({ node }) => [
      onHost(node, 'sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max'),
      onHost(node, 'conntrack -S', 'the drops'),
    ],
    api_unreachable_from_pods: (scene) => [
      // The witness may be an API server's node, whose own pods are well.
      ...tryFrom({ ...scene, witness: scene.node }, 'pod', onPath('service_vip')),
      showFirewall(scene.node, scene, 'forward'),
      showMasquerading(scene.node, scene, 'missing masquerading'),
    ],
    pod_egress_broken: (scene) => [showMasquerading(scene.node, scene, 'missing masquerading')],
    hairpin_redirect_missing(scene) {
      const { inventory, settings } = scene.evidence;
      const server = inventory.api.endpoints.find(
        ({ node, address }) => node === scene.node && familyOf(address) === scene.family,
      );
      const show = showRules(scene.node, scene, '-t nat | grep REDIRECT', '| grep redirect');
      if (!server || !settings.hairpinPort || server.port === settings.hairpinPort) return [show];
      const chain = scene.words.includes('PREROUTING') ? 'OUTPUT' : 'PREROUTING';
      const rule = command`-d ${server.address} -p tcp --dport ${settings.hairpinPort} -j REDIRECT --to-port ${server.port}`;
      return [
        show,
        changing(withOwnProgram(scene.node, `${iptablesFor(scene)} -t nat -A ${chain} ${rule}`, 'the usual fix')),
      ];
    },
    port_filtered: (scene) => [showFirewall(scene.node, scene, 'input', "else the cloud's"), ...policies(scene)],
    agent_blocked_by_policy: policies,
    path_not_checked: policies,
    pod_network_missing: ({ node }) => [describeNode(node), podsOn(node, 'is the network plugin running?')],
    new_pods_get_no_network: ({ node }) => [SANDBOX_EVENTS, podsOn(node)],
    pod_gets_no_network: () => [SANDBOX_EVENTS],
    kubelet_not_reporting: (scene) => [describeNode(scene.node)],
    kubelet_unreachable: (scene) => [describeNode(scene.node), showFirewall(scene.node, scene, 'input')],
    webhook_unreachable: () => [local('kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations')],
    aggregated_api_unreachable: () => [local('kubectl get apiservices')],
  } satisfies Record<string, Advice>),
);

/** The Service, the pods and the policy of such a finding are not among the things that this agent knows. */
const OF_REAL_TRAFFIC = new Map<string, Advice>(
  Object.entries({
    service_proxy_broken: ({ node }) => [podsOn(node, 'find the proxy: kube-proxy, or the network plugin')],
    pod_routing_broken: podRouting,
    new_pods_get_no_network: podRouting,
    host_port_broken: (scene) => [showRules(scene.node, scene, '-t nat | grep DNAT', '| grep dnat')],
    policy_blocks_dns: () => [ALL_POLICIES],
    policy_blocks_traffic: () => [ALL_POLICIES],
  } satisfies Record<string, Advice>),
);

function podRouting(scene: Scene): Step[] {
  const ip = ipOf(scene.family);
  return [
    podsOn(scene.node, 'is the network plugin running?'),
    onHost(scene.node, `${ip} rule; ${ip} route show table all; ${ip} neighbour`),
    showFirewall(scene.node, scene, 'forward'),
  ];
}

/** The cause is undefined if this version does not know it. */
export function stepsForPeer(finding: Finding, cause: Cause | undefined, witness: string, evidence: Evidence): Step[] {
  const known = [evidence.inventory.node, ...evidence.others.map(({ name }) => name)];
  // In a large cluster a witness may be known only by hearsay, and ssh would go to any host of that name.
  if (!known.includes(witness)) return [];
  const named = nodesNamed(finding).filter((name) => known.includes(name));
  const node = named.find((name) => name !== witness) ?? witness;
  const own = ownObservations(evidence);
  const words = [finding.summary, ...finding.evidence].join();
  const isIpv6 = /ipv6|ip6tables/i.test(words) && !/ipv4/i.test(words);
  const hasOnlyIpv6 = own.length > 0 && own.every((check) => check.family === 'ipv6');
  const family = isIpv6 || hasOnlyIpv6 ? 'ipv6' : 'ipv4';
  const checks = own.filter((check) => check.family === family || check.role === 'user');
  const advice =
    (wasWatched(finding) && OF_REAL_TRAFFIC.get(finding.cause)) ||
    (BY_CAUSE.get(finding.cause) ?? BY_LAYER[cause?.layer ?? 'other']);
  const steps = advice({ node, witness, subject: finding.subject, words, family, checks, evidence });
  // One node's word is no reason to change another.
  return steps.filter(({ changes }) => !changes || node === witness);
}
