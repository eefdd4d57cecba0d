import { hostPort, type Endpoint } from '../model/address.ts';
import { httpGet, parseJson } from '../net/http.ts';
import { CHALLENGE_HEADER, SIGNATURE_HEADER, signRequest } from '../net/signature.ts';
import { messageOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';

/** The next address is tried this soon, without giving up on the earlier ones. */
const HEDGE_MS = 300;
/** Parsed, `[{},{},...]` takes a hundred times its size. An answer may have one of each for so many of its `maxBytes`. */
const BYTES_EACH = { container: 64, item: 12 };
/** A UUID. If a number would do, an impostor could have a later time signed. */
const CHALLENGE = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const [BRACE, BRACKET, COMMA] = Buffer.from('{[,');

export interface Question<T> {
  route: string;
  timeoutMs: number;
  maxBytes: number;
  /** Undefined when the answer is not what was asked for. */
  read(json: unknown): T | undefined;
}

/** Asks another agent at each of its addresses in turn, and takes the first good answer. */
export type AskAgent = <T>(endpoints: Endpoint[], question: Question<T>) => Promise<T>;

export const agentClient =
  (token: () => string | undefined, key?: () => string | undefined): AskAgent =>
  (endpoints, question) =>
    new Promise((resolve, reject) => {
      const ended = new AbortController();
      const waiting = [...endpoints];
      let running = 0;
      let problem = endpoints.length === 0 ? 'it has no address' : `no answer within ${question.timeoutMs} ms`;
      let hedge: NodeJS.Timeout | undefined;

      const end = (settle: () => void): void => {
        clearTimeout(hedge);
        clearTimeout(deadline);
        settle();
        ended.abort();
      };
      const giveUp = (): void => end(() => reject(new Error(problem)));
      const deadline = setTimeout(giveUp, question.timeoutMs);

      const tryNext = (): void => {
        clearTimeout(hedge);
        if (ended.signal.aborted) return;
        const endpoint = waiting.shift();
        if (!endpoint) return running === 0 ? giveUp() : undefined;
        running++;
        hedge = setTimeout(tryNext, HEDGE_MS);
        getJson(endpoint, question, { token: token(), key: key?.() }, ended.signal)
          .then((json) => {
            const answer = question.read(json);
            if (answer === undefined) throw new Error('the answer is not that of the expected agent');
            end(() => resolve(answer));
          })
          .catch((error: unknown) => {
            running--;
            problem = `${hostPort(endpoint)}: ${plain(messageOf(error), 120)}`;
            tryNext();
          });
      };
      tryNext();
    });

interface Proofs {
  token: string | undefined;
  key: string | undefined;
}

const REFUSALS = new Map([
  [401, 'HTTP 401: it wants another token'],
  [403, 'HTTP 403: it does not take this agent for one of its own'],
]);

/** If the other's clock differs, it answers with a challenge, which is then signed in place of the time. */
async function getBody(
  endpoint: Endpoint,
  question: Question<unknown>,
  proofs: Proofs,
  signal: AbortSignal,
  stamp?: string,
): Promise<Buffer> {
  const { route, maxBytes } = question;
  const { token, key } = proofs;
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(key && { [SIGNATURE_HEADER]: signRequest(key, endpoint.address, route, stamp) }),
  };
  let challenge: string | undefined;
  const { body } = await httpGet(endpoint, {
    path: route,
    headers,
    signal,
    maxBytes,
    endsWithReset: true,
    onStatus(status, answered) {
      if (stamp === undefined) challenge = CHALLENGE.exec(String(answered[CHALLENGE_HEADER]))?.[0];
      if (status !== 200 && !challenge) throw new Error(REFUSALS.get(status) ?? `HTTP ${status}`);
    },
  });
  return challenge ? getBody(endpoint, question, proofs, signal, challenge) : body;
}

async function getJson(
  endpoint: Endpoint,
  question: Question<unknown>,
  proofs: Proofs,
  signal: AbortSignal,
): Promise<unknown> {
  const { maxBytes } = question;
  const body = await getBody(endpoint, question, proofs, signal);
  let [containers, items] = [0, 0];
  for (let index = 0; index < body.length; index++) {
    const byte = body[index];
    if (byte === BRACE || byte === BRACKET) containers++;
    else if (byte === COMMA) items++;
  }
  if (containers * BYTES_EACH.container > maxBytes || items * BYTES_EACH.item > maxBytes)
    throw new Error('the answer has too many parts');
  return parseJson(body);
}

export const endpointsOf = (agent: { addresses: string[]; httpPort: number } | undefined): Endpoint[] =>
  agent?.addresses.map((address) => ({ address, port: agent.httpPort })) ?? [];
