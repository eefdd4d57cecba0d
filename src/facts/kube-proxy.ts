import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { codeOf } from '../util/errors.ts';

const METRICS_PORT = 10249;
const TIMEOUT_MS = 1000;
const MODES = ['iptables', 'ipvs', 'nftables'];

/** `absent` if nothing listens, and undefined if what does is not understood. */
function modeAt(host: string, port: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    get({ host, port, path: '/proxyMode', agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, (response) => {
      // A mode is one short word, so anything longer is not read.
      if (!(Number(response.headers['content-length']) <= 16)) response.destroy();
      text(response).then(
        (body) => resolve(MODES.find((mode) => mode === body)),
        () => resolve(undefined),
      );
    }).on('error', (error) => resolve(codeOf(error) === 'ECONNREFUSED' ? 'absent' : undefined));
  });
}

/** What this node's kube-proxy says of itself. It listens on loopback, unless it has been given the node's address. */
export async function kubeProxyMode(addresses: string[], port = METRICS_PORT): Promise<string | undefined> {
  for (const address of addresses) {
    const mode = await modeAt(address, port);
    if (mode !== 'absent') return mode;
  }
  return 'absent';
}
