// A service mesh's proxy accepts every connection of its pod, in or out, whether or not the far end would.
import { eachLine } from '../facts/files.ts';

/** Where the proxies of Istio, ztunnel among them, Kuma and Linkerd take what is redirected, outbound and inbound. */
const REDIRECT_PORTS = [
  [15001, 15006],
  [4140, 4143],
];

/** For a trace that runs in a pod which it may not read. Even ztunnel listens inside the pod's network. */
export function hasMeshListeners(root = '/'): boolean {
  const ports = new Set<number>();
  for (const file of ['tcp', 'tcp6']) {
    eachLine(`${root}/proc/net/${file}`, (line) => {
      const port = /^\s*\d+: [\dA-F]+:([\dA-F]{4}) 0+:0000 0A /.exec(line)?.[1];
      if (port) ports.add(parseInt(port, 16));
    });
  }
  return REDIRECT_PORTS.some((pair) => pair.every((port) => ports.has(port)));
}
