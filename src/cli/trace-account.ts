// The service account of the pod in which the command runs.
import { readFileSync } from 'node:fs';
import { httpGet, parseJson } from '../net/http.ts';
import type { ApiGet } from '../trace/cluster-view.ts';
import { messageOf, unlessThrown } from '../util/errors.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const REQUEST_MS = 5000;
const STATUS_NAMES = new Map([
  [403, 'Forbidden'],
  [404, 'NotFound'],
]);

export const accountFile = (name: string): string | undefined =>
  unlessThrown(() => readFileSync(`${ACCOUNT}/${name}`, 'utf8').trim());

/** An image seldom has kubectl, so in a pod the API is read with the pod's own account. */
export function asServiceAccount(address: string, token: string): ApiGet {
  const server = { address, port: Number(process.env.KUBERNETES_SERVICE_PORT) || 443 };
  const tls = { name: address, ca: accountFile('ca.crt') };
  const headers = { authorization: `Bearer ${token}` };
  return async (path) => {
    const signal = AbortSignal.timeout(REQUEST_MS);
    const { status, body } = await httpGet(server, { path, headers, tls, signal, maxBytes: Infinity }).catch(
      (error) => {
        const why = signal.aborted ? `no answer within ${REQUEST_MS / 1000} s` : messageOf(error);
        throw new Error(`the API cannot be read from here (${why})`);
      },
    );
    if (status !== 200) throw new Error(`the API refused (${STATUS_NAMES.get(status) ?? status})`);
    return parseJson(body);
  };
}
