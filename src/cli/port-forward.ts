// One request to an agent through `kubectl port-forward`, which needs only the way from the API server to the kubelet.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { TOKEN_HEADER } from '../server/http-token.ts';
import { codeOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';

export const WANTS_TOKEN = 'it wants a token; give that with --token-file FILE';

const REQUEST_SECONDS = 10;
/** kubectl drops the connection first, and then says why. */
const LAST_WORDS_MS = 300;
const MOST_BYTES = 32 * 1024 * 1024;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface KubeconfigChoice {
  context?: string;
  kubeconfig?: string;
}

interface AgentRequest {
  namespace: string;
  pod: string;
  port: number;
  route: string;
  token: string | undefined;
}

/** A port-forward never ends by itself, so none may outlive this process. */
const running = new Set<ChildProcessWithoutNullStreams>();

function onSignal(signal: NodeJS.Signals): void {
  for (const child of running) stop(child);
  process.kill(process.pid, signal);
}

function start({ context, kubeconfig }: KubeconfigChoice, request: AgentRequest): ChildProcessWithoutNullStreams {
  if (running.size === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  const child = spawn('kubectl', [
    ...(context ? [`--context=${context}`] : []),
    ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []),
    'port-forward',
    `--namespace=${request.namespace}`,
    '--address=127.0.0.1',
    `pod/${request.pod}`,
    `:${request.port}`,
  ]);
  child.stdin.end();
  running.add(child);
  return child;
}

function stop(child: ChildProcessWithoutNullStreams): void {
  child.kill();
  running.delete(child);
  if (running.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
}

/** Rejects with kubectl's last line when it ends. */
async function ending(child: ChildProcessWithoutNullStreams): Promise<never> {
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = (stderr + chunk).slice(-2000);
  });
  await once(child, 'close');
  throw new Error(plain(stderr.trim().split('\n').at(-1) || 'kubectl ended without a word', 400));
}

function localPort(child: ChildProcessWithoutNullStreams): Promise<number> {
  let stdout = '';
  return new Promise((resolve) => {
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      stdout = (stdout + chunk).slice(-2000);
      const port = /Forwarding from 127\.0\.0\.1:(\d+) /.exec(stdout)?.[1];
      if (port) resolve(Number(port));
    });
  });
}

async function getJson(port: number, { route, token }: AgentRequest, signal: AbortSignal): Promise<unknown> {
  const headers = token === undefined ? {} : { [TOKEN_HEADER]: token };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get({ host: '127.0.0.1', port, path: route, headers, signal, agent: false }, resolve).on('error', reject);
  });
  let text = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    if (text.length > MOST_BYTES) throw new Error('the answer is too long');
  }
  if (response.statusCode === 401 && token === undefined) throw new Error(WANTS_TOKEN);
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}: ${plain(text.trim(), 300)}`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('the answer is not JSON');
  }
}

export async function getThroughPortForward(
  choice: KubeconfigChoice,
  request: AgentRequest,
  signal: AbortSignal,
): Promise<unknown> {
  const child = start(choice, request);
  const ended = ending(child);
  const done = new AbortController();
  // Rejects as well when the caller gives up.
  const late = sleep(REQUEST_SECONDS * 1000, undefined, { signal }).then(() => {
    throw new Error(`no answer within ${REQUEST_SECONDS} s`);
  });
  try {
    const answer = localPort(child).then((port) => getJson(port, request, done.signal));
    return await Promise.race([answer, ended, late]);
  } catch (error) {
    if (codeOf(error) === 'ECONNRESET') await Promise.race([ended, sleep(LAST_WORDS_MS)]);
    throw error;
  } finally {
    done.abort();
    stop(child);
  }
}
