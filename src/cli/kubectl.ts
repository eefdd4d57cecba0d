import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../model/address.ts';
import { httpGet, parseJson } from '../net/http.ts';
import { TOKEN_HEADER } from '../server/http-token.ts';
import { codeOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { type KubectlInput, MOST_ANSWER_BYTES, privateFile, startKubectl } from './kubectl-process.ts';

export const WANTS_TOKEN = 'it wants a token; give that with --token-file FILE';

/** An agent answers for the cluster within 5 s; a dead one would keep the API server's proxy dialling for 30. */
const REQUEST_SECONDS = 10;
/** With time for a credential plugin. */
const RUN_MS = 60_000;
/** A port-forward drops the connection first, and then says why. */
const LAST_WORDS_MS = 300;

interface AgentRequest {
  path: string;
  token: string | undefined;
}

async function getJson(
  server: Endpoint | string,
  { path, token }: AgentRequest,
  signal: AbortSignal,
): Promise<unknown> {
  const headers = { [TOKEN_HEADER]: token };
  const { status, body } = await httpGet(server, { path, headers, signal, maxBytes: MOST_ANSWER_BYTES });
  if (status === 200) return parseJson(body);
  if (status === 401 && token === undefined) throw new Error(WANTS_TOKEN);
  const text = body.toString();
  throw new Error(`HTTP ${status}: ${plain(/"message": ?"(.*?)(?<!\\)"/.exec(text)?.[1] ?? text.trim(), 300)}`);
}

/** The signal that `request` gets aborts at the deadline, or when the caller gives up. */
async function withDeadline<T>(caller: AbortSignal, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const deadline = AbortSignal.timeout(REQUEST_SECONDS * 1000);
  try {
    return await request(AbortSignal.any([caller, deadline]));
  } catch (error) {
    throw deadline.aborted ? new Error(`no answer within ${REQUEST_SECONDS} s`) : error;
  }
}

/** Reads the API with the user's own kubectl, and so with whatever credentials that has. */
export class Kubectl {
  readonly #flags: string[];
  /** The first request runs alone, so that a credential plugin asks for a login only once. */
  #first: Promise<unknown> | undefined;
  #proxy: { socket: Promise<string>; stop(): void } | undefined;

  constructor(flags: string[]) {
    this.#flags = flags;
  }

  get(path: string, signal?: AbortSignal): Promise<unknown> {
    const get = (): Promise<unknown> => this.run(['get', '--raw', path], { signal }).then(parseJson);
    return this.#first ? this.#first.then(get, get) : (this.#first = get());
  }

  /** What one short command prints. It rejects with kubectl's last line. */
  run(command: string[], input?: KubectlInput): Promise<string> {
    const { output, stop } = startKubectl([...this.#flags, `--request-timeout=${REQUEST_SECONDS}s`, ...command], input);
    const deadline = setTimeout(stop, RUN_MS);
    return output.finally(() => clearTimeout(deadline));
  }

  /** `get --raw` can set no header, so this goes through `kubectl proxy`: the token is then in no URL and no command line. */
  async getWithToken(path: string, token: string, caller: AbortSignal): Promise<unknown> {
    const socket = await (this.#proxy ?? this.#startProxy()).socket;
    return withDeadline(caller, (signal) => getJson(socket, { path, token }, signal));
  }

  /** Needs only the way from the API server to the kubelet. */
  getThroughPortForward(
    { namespace, pod, port }: { namespace: string; pod: string; port: number },
    request: AgentRequest,
    caller: AbortSignal,
  ): Promise<unknown> {
    const command = ['port-forward', `--namespace=${namespace}`, '--address=127.0.0.1', `pod/${pod}`, `:${port}`];
    return withDeadline(caller, async (signal) => {
      const child = startKubectl([...this.#flags, ...command], { signal });
      try {
        const [, localPort] = await child.printed(/Forwarding from 127\.0\.0\.1:(\d+) /);
        return await getJson({ address: '127.0.0.1', port: Number(localPort) }, request, signal);
      } catch (error) {
        if (codeOf(error)?.startsWith('ECONN')) await Promise.race([child.output, sleep(LAST_WORDS_MS)]);
        throw error;
      } finally {
        child.stop();
      }
    });
  }

  close(): void {
    this.#proxy?.stop();
  }

  /** The proxy lends the user's credentials to whoever connects: hence a socket in a private folder, and agents' reports and recordings only. */
  #startProxy(): { socket: Promise<string> } {
    const { path, remove } = privateFile('api');
    const child = startKubectl([
      ...this.#flags,
      'proxy',
      `--unix-socket=${path}`,
      '--append-server-path',
      '--accept-paths=/(pods|services)/[^/]+/proxy/v1/(cluster|cluster/history|report|node|recording)$',
    ]);
    const stop = (): void => {
      if (this.#proxy?.stop === stop) this.#proxy = undefined;
      child.stop();
      remove();
    };
    child.output.then(stop, stop);
    const deadline = setTimeout(stop, RUN_MS);
    const serving = child.printed(/Starting to serve/).finally(() => clearTimeout(deadline));
    this.#proxy = { socket: serving.then(() => path), stop };
    return this.#proxy;
  }
}
