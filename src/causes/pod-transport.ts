// How this node's pod traffic gets to other nodes, and what to look at when it does not.
import { platformIn, routeTo, type Evidence, type Observed } from '../engine/evidence.ts';
import { capture, command, onHost, type Step } from '../engine/explain/commands.ts';
import { interfaceTo } from '../engine/explain/words.ts';
import type { Platform } from '../model/platform.ts';

export interface Transport {
  /** Completes "Pods cannot reach pods: ...". */
  likelyCause: string;
  evidence: string[];
  /** How to read a trace of the route. */
  traceHint?: string;
  next: Step[];
}

type Tunnel = NonNullable<Platform['tunnel']>;

/** `culprit` is the node whose pods are cut off, or this one. */
export function transportOf(check: Observed, culprit: string, evidence: Evidence): Transport {
  const tunnel = tunnelTo(check.address, evidence);
  if (tunnel?.missing) return missingTunnel(tunnel, evidence);
  const { node } = evidence.inventory;
  const isUnrouted = routeTo(evidence, check.address)?.prefix === 'default';
  if (tunnel && isUnrouted) {
    return {
      likelyCause: `${node} has no route to them into its ${tunnel.device ?? tunnel.kind} tunnel`,
      evidence: [],
      next: [onHost(node, command`ip route get ${check.address}`, 'where it leads instead')],
    };
  }
  if (tunnel) return blockedTunnel(tunnel, culprit, evidence);

  switch (platformIn(evidence).plugin) {
    case 'calico':
      return {
        likelyCause: "Calico's routes are missing, or a firewall drops pod traffic",
        evidence: [],
        next: [
          onHost(culprit, 'ss -tn sport = :179 or dport = :179', 'with BGP, each peer needs a session on TCP 179'),
          onHost(
            node,
            `ip ${check.family === 'ipv6' ? '-6 ' : ''}route show proto bird`,
            'the routes that BGP has brought',
          ),
        ],
      };
    case 'aws-vpc-cni':
      return {
        likelyCause: "a security group or network ACL drops pod traffic, or a node's policy routing is broken",
        evidence: [],
        next: [onHost(culprit, 'ip rule show; ip route show table all', 'each pod and each ENI needs its rule')],
      };
    default:
      // With no route of its own, the node leaves pod traffic to its router.
      return {
        likelyCause: 'pod routes are missing, or a firewall drops pod traffic',
        evidence: [],
        traceHint: isUnrouted ? 'if it stops at the router, look there for the pod routes' : undefined,
        next: [],
      };
  }
}

/** Undefined where the address has a route that avoids the tunnel, as within a subnet it may. */
function tunnelTo(address: string, evidence: Evidence): Tunnel | undefined {
  const device = interfaceTo(evidence, address);
  if (device?.tunnel) return { kind: device.tunnel, device: device.name };
  const { tunnel } = platformIn(evidence);
  const route = routeTo(evidence, address);
  const isByOwnRoute = route?.gateway !== undefined && route.prefix !== 'default';
  return isByOwnRoute && !isInFrontOfTunnel(route.interface) ? undefined : tunnel;
}

/** These plugins route pod traffic to a device of their own, and put it into the tunnel from there. */
const isInFrontOfTunnel = (device = ''): boolean => ['cilium_host', 'ovn-k8s-mp0', 'antrea-gw0'].includes(device);

function missingTunnel({ kind, device }: Tunnel, { inventory: { node } }: Evidence): Transport {
  const name = device ? `tunnel device ${device}` : `${kind} tunnel device`;
  return {
    likelyCause: `the ${name} has gone from ${node}, and the network plugin there must be restarted to make it again`,
    evidence: [],
    next: [onHost(node, command`ip -d link show type ${kind}`, 'should list it')],
  };
}

function blockedTunnel({ kind, device }: Tunnel, culprit: string, { facts }: Evidence): Transport {
  const recent = facts?.interfaces.find(({ name }) => name === device)?.recent;
  const captures =
    kind === 'ipip'
      ? [capture(culprit, 'ip proto 4', 'the tunnel needs IP protocol 4 between nodes')]
      : (facts?.tunnelPorts ?? [])
          .slice(0, 2)
          .map((port) => capture(culprit, `udp port ${port}`, `the tunnel needs UDP ${port} between nodes`));
  return {
    likelyCause: `the ${device ?? kind} tunnel is blocked or down`,
    evidence: recent
      ? [
          `${device} (${kind}) sent ${recent.sent} packets and received ${recent.received} in ${Math.round(recent.seconds)} s`,
        ]
      : [],
    next: [...captures, onHost(culprit, command`ip -d link show type ${kind}`, 'is it there, and up?')],
  };
}
