import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { RouteFacts } from '../model/facts.ts';
import type { Platform } from '../model/platform.ts';
import { eachLine } from './files.ts';

/** By a device that each makes. Those that can be chained behind another plugin come after it. */
const PLUGINS: [device: RegExp, plugin: string][] = [
  [/^eni[\da-f]{11}$/, 'aws-vpc-cni'],
  [/^cilium_host$/, 'cilium'],
  [/^ovn-k8s-mp0$/, 'ovn-kubernetes'],
  [/^antrea-gw0$/, 'antrea'],
  [/^weave$/, 'weave'],
  [/^kube-bridge$/, 'kube-router'],
  [/^flannel[.-]/, 'flannel'],
  [/^cali[\da-f]{11}$|^vxlan(-v6)?\.calico$/, 'calico'],
];
/** These are known by name, since no route need lead into them. */
const PLUGIN_TUNNEL = /^(cilium_(vxlan|geneve)|(genev|vxlan)_sys_\d+|flannel[.-].*|vxlan(-v6)?\.calico|tunl0)$/;
/** Where there is no kube-proxy, these do its work. */
const PROXYING_PLUGINS = ['cilium', 'ovn-kubernetes'];

/** For so long a tunnel that has gone counts as missing. After that it may have been given up on purpose. */
const MISSING_MS = 3_600_000;

export interface PlatformClues {
  devices: string[];
  /** The kind of each tunnel, by its name. */
  tunnels: Map<string, string>;
  toLocalPod: RouteFacts | undefined;
  toRemotePods: RouteFacts[];
  /** As `kubeProxyMode` gives it. */
  proxyMode: string | undefined;
  isControlPlane?: boolean;
}

/** Recognises the node's network. It remembers what it has seen, since a fault can take the clues away. */
export class PlatformReader {
  private readonly root: string;
  private plugin: string | undefined;
  private bridge: boolean | undefined;
  private apiTunnel: true | undefined;
  /** By device, in the order in which they were found. There may be one for each family. */
  private readonly tunnels = new Map<string, { kind: string; seenAt: number }>();

  constructor(root: string) {
    this.root = root;
  }

  read(clues: PlatformClues): Platform {
    const { devices, toLocalPod, proxyMode } = clues;
    this.plugin = PLUGINS.find(([device]) => devices.some((name) => device.test(name)))?.[1] ?? this.plugin;
    if (toLocalPod?.interface && toLocalPod.prefix !== 'default' && toLocalPod.interface !== 'lo')
      this.bridge = existsSync(join(this.root, 'sys/class/net', toLocalPod.interface, 'bridge'));
    const { plugin, bridge } = this;
    const proxy = proxyMode === 'absent' ? PROXYING_PLUGINS.find((name) => name === plugin) : proxyMode;
    if (clues.isControlPlane) this.lookForApiTunnel();
    return { plugin, bridge, proxy, tunnel: this.podTunnel(clues), apiTunnel: this.apiTunnel };
  }

  /** Konnectivity's server runs on the node's network, and listens for its API server on a Unix socket. */
  private lookForApiTunnel(): void {
    eachLine(join(this.root, 'proc/net/unix'), (line) => {
      if (line.includes('konnectivity')) this.apiTunnel = true;
    });
  }

  /** A node may have other tunnels, such as a VPN, that carry no pod traffic. */
  private podTunnel({ tunnels, toRemotePods }: PlatformClues): Platform['tunnel'] {
    const now = performance.now();
    const candidates = [
      ...toRemotePods.filter(({ prefix }) => prefix !== 'default').flatMap((route) => route.interface ?? []),
      ...[...tunnels.keys()].filter((name) => PLUGIN_TUNNEL.test(name)),
      ...this.tunnels.keys(),
    ];
    for (const device of candidates) {
      const kind = tunnels.get(device);
      if (kind) this.tunnels.set(device, { kind, seenAt: now });
    }
    for (const [device, { kind, seenAt }] of this.tunnels) {
      if (now - seenAt > MISSING_MS) this.tunnels.delete(device);
      else if (!tunnels.has(device)) return { kind, device, missing: true };
    }
    // The one that carries IPv4 is the one to show.
    const [first] = [...this.tunnels].sort(([a], [b]) => Number(a.includes('v6')) - Number(b.includes('v6')));
    return first && { kind: first[1].kind, device: first[0] };
  }
}
