import { httpGet } from '../net/http.ts';
import { codeOf } from '../util/errors.ts';

const METRICS_PORT = 10249;
const TIMEOUT_MS = 1000;
/** A mode is one short word. */
const MOST_BYTES = 16;
const MODES = ['iptables', 'ipvs', 'nftables'];

/** `absent` if nothing listens, and undefined if what does is not understood. */
function modeAt(address: string, port: number): Promise<string | undefined> {
  const request = { path: '/proxyMode', signal: AbortSignal.timeout(TIMEOUT_MS), maxBytes: MOST_BYTES };
  return httpGet({ address, port }, request).then(
    ({ body }) => MODES.find((mode) => mode === body.toString()),
    (error) => (codeOf(error) === 'ECONNREFUSED' ? 'absent' : undefined),
  );
}

/** What this node's kube-proxy says of itself. It listens on loopback, unless it has been given the node's address. */
export async function kubeProxyMode(addresses: string[], port = METRICS_PORT): Promise<string | undefined> {
  for (const address of addresses) {
    const mode = await modeAt(address, port);
    if (mode !== 'absent') return mode;
  }
  return 'absent';
}
