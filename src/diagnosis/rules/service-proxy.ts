import { distinct, groupBy } from '../../util/groups.ts';
import { isServing } from '../../model/inventory.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import { FAMILIES, VARIANTS } from '../../model/terms.ts';
import { listOf } from '../../util/text.ts';
import { ownNode } from '../blame.ts';
import { PARTIAL_HOLD_MS, type Evidence, type Rule, type Verdict } from '../evidence.ts';
import {
  areSound,
  failOnTheirOwn,
  from,
  isBackendOf,
  isClusterDns,
  isDown,
  isEcho,
  wasLost,
  workedSince,
} from '../select.ts';
import { losesMore, tally } from '../statistics.ts';
import { command, iptablesFor, measurements, onNode, podsOn } from '../words.ts';

const isOwnService = (o: Observation): boolean => o.path === 'service' && o.role !== 'user';
const isVip = (o: Observation): boolean => o.path.startsWith('service') || o.path === 'dns';
const wentAstray = (o: Observation): boolean => wasLost(o) || o.reason === 'refused' || o.reason === 'wrong_peer';
/** NodeLocal DNS listens on a link-local address, where no proxy is involved. */
export const isNodeLocal = ({ address }: Observation): boolean => /^(169\.254\.|fe80:)/.test(address);

/** One variant's direct checks of what stands behind a VIP. */
function backendsOf({ observations, inventory }: Evidence, vip: Observation, variant = vip.variant): Observation[] {
  const direct = from(variant, observations);
  if (vip.path === 'service_vip' || vip.path === 'dns') return direct.filter((o) => isBackendOf(vip, o));
  return direct.filter((o) => o.family === vip.family && o.path === 'pod' && isEcho(o) && o.node === inventory.node);
}

/** VIP against backends. A VIP that fails in part needs every backend to be cleared. */
function failsBeforeItsBackends(evidence: Evidence, vip: Observation[], open: Observation[]): boolean {
  const sample = vip[0];
  if (!sample || !failOnTheirOwn(vip, open)) return false;
  const backends = backendsOf(evidence, sample);
  // On a tight budget the VIP's other protocol may first be tried after the only contrast. It is the same outage.
  const established = vip.some(isDown) ? vip.filter(isDown) : vip;
  if (!areSound(backends, established)) return false;
  // One failure from either agent may be all that shows a dead backend.
  const isCleared = ({ target }: Observation): boolean =>
    backends.some((o) => o.target === target && workedSince(o, vip));
  if (
    VARIANTS.flatMap((variant) => backendsOf(evidence, sample, variant)).some(
      (o) => o.state !== 'up' && wentAstray(o) && !isCleared(o),
    )
  )
    return false;
  if (vip.some(isDown)) return true;
  const unprobed =
    sample.path === 'dns' &&
    evidence.inventory.dns.replicas.filter(isServing).some(({ pod }) => !backends.some(({ target }) => target === pod));
  return !unprobed && backends.every(({ lost }) => lost < 2) && losesMore(tally(vip), tally(backends));
}

/** Without it, a reply from a pod on the same bridge is not translated back to the VIP. */
export const bridgeNetfilterOff: Rule = (evidence, open) =>
  FAMILIES.flatMap((family): Verdict[] => {
    const dns = open.filter((o) => isClusterDns(o) && o.family === family);
    const failing = from('pod', dns).filter((o) => isTroubled(o) && wentAstray(o));
    const setting = evidence.facts.host?.bridgeNetfilter[family];
    const {
      node,
      dns: { replicas },
    } = evidence.inventory;
    // With the module not loaded there is no setting to read, and the wrong source gives it away.
    const indicated =
      setting === false || (setting === undefined && failing.some(({ reason }) => reason === 'wrong_peer'));
    const hostFails = from('host', dns).length > 0 && !areSound(from('host', dns), failing);
    if (!indicated || hostFails || !replicas.some((replica) => replica.node === node) || !failOnTheirOwn(failing, open))
      return [];
    const backends = backendsOf(evidence, failing[0] as Observation);
    if (!areSound(backends, failing)) return [];
    const name = `net.bridge.bridge-nf-call-${iptablesFor({ family })}`;
    return [
      {
        cause: 'bridge_netfilter_off',
        ...ownNode(evidence),
        severity: 'critical',
        explains: (o) =>
          o.variant === 'pod' && o.family === family && o.path !== 'service_vip' && isVip(o) && wentAstray(o),
        summary: `Bridged traffic skips netfilter on ${node}, so its pods fail to use a Service whenever the backend is on the same node.`,
        evidence: [
          setting === false ? `${name} is 0` : `${name} cannot be read`,
          ...measurements(failing),
          ...measurements(backends),
        ],
        next: [onNode(node, `modprobe br_netfilter && sysctl -w ${name}=1`)],
      },
    ];
  });

export const serviceProxyBroken: Rule = (evidence, open) => {
  const vips = open.filter(
    (o) =>
      (o.path === 'service_vip' || (isClusterDns(o) && !isNodeLocal(o)) || isOwnService(o)) &&
      isTroubled(o) &&
      wentAstray(o),
  );
  const failing = groupBy(vips, (o) => `${o.variant}|${o.target}|${o.family}`)
    .filter((vip) => failsBeforeItsBackends(evidence, vip, open))
    .flat();
  const sample = failing[0];
  if (!sample) return [];
  const { node } = evidence.inventory;
  const addresses = distinct(failing.map(({ address }) => address));
  return [
    {
      cause: 'service_proxy_broken',
      ...ownNode(evidence),
      severity: 'critical',
      holdMs: failing.some(isDown) ? undefined : PARTIAL_HOLD_MS,
      explains: (o) => isVip(o) && wentAstray(o),
      summary: `On ${node}, Service address ${listOf(addresses)} fails while its backends answer directly: the Service proxy's rules are stale or missing.`,
      evidence: [...measurements(failing), ...measurements(backendsOf(evidence, sample))],
      next: [
        `${podsOn(node)}  # find the proxy: kube-proxy, or the network plugin`,
        onNode(
          node,
          command`(iptables-save; ip6tables-save; nft list ruleset; ipvsadm -Ln) 2>/dev/null | grep -A3 -wF ${sample.address}`,
        ),
      ],
    },
  ];
};

export const serviceHairpinBroken: Rule = (evidence, open) => {
  const failing = open.filter((o) => o.path === 'service_hairpin' && isDown(o) && wentAstray(o));
  const sample = failing[0];
  if (!sample) return [];
  const sameService = evidence.observations.filter((o) => isOwnService(o) && o.family === sample.family);
  const contrast =
    sameService.length > 0
      ? sameService
      : from('pod', evidence.observations).filter((o) => o.path === 'service_vip' || o.path === 'dns');
  if (!contrast.some((o) => o.state === 'up' && workedSince(o, failing))) return [];
  const { node } = evidence.inventory;
  return [
    {
      cause: 'service_hairpin_broken',
      ...ownNode(evidence),
      severity: 'critical',
      explains: (o) => o.path === 'service_hairpin',
      summary: `A pod on ${node} cannot reach itself through its own Service: the bridge's hairpin mode is off, or the proxy does not masquerade it.`,
      evidence: [...measurements(failing), ...measurements(contrast)],
      next: [
        onNode(node, 'bridge -d link show | grep -o "hairpin o[nf]*" | sort | uniq -c', 'should be on'),
        onNode(node, 'grep -ri hairpin /etc/cni/net.d /var/lib/kubelet/config.yaml'),
      ],
    },
  ];
};
