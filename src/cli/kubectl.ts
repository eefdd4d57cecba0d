import { execFile, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { TOKEN_HEADER } from '../server/http-token.ts';

/** An agent answers for the cluster within 5 s; a dead one would keep the API server's proxy dialling for 30. */
const REQUEST_SECONDS = 10;
/** With time for a credential plugin. */
const RUN_MS = 60_000;
const MOST_BYTES = 32 * 1024 * 1024;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function failure(error: unknown, stderr: string): Error {
  if (codeOf(error) === 'ENOENT')
    return new OperatorError('kubectl is not on the PATH. Install it, or ask an agent: curl NODE_IP:9473/cluster');
  // Its own words come last, after any warnings and log lines.
  return new Error(
    plain(
      stderr.trim().split('\n').at(-1) || `kubectl ended without a word (${codeOf(error) ?? 'killed or timed out'})`,
      400,
    ),
  );
}

function parsed(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // Not the parser's message: it quotes the text, which may be a Secret.
    throw new Error('the answer is not JSON');
  }
}

/** Reads the API with the user's own kubectl, and so with whatever credentials that has. */
export class Kubectl {
  readonly #flags: string[];
  #proxy: { socket: Promise<string>; stop(): void } | undefined;

  constructor(flags: string[]) {
    this.#flags = flags;
  }

  get(path: string, signal?: AbortSignal): Promise<unknown> {
    return this.run(['get', '--raw', path], { signal }).then(parsed);
  }

  /** What one short command prints. It rejects with kubectl's last line. */
  run(command: string[], { signal, input }: { signal?: AbortSignal; input?: string } = {}): Promise<string> {
    const args = [...this.#flags, `--request-timeout=${REQUEST_SECONDS}s`, ...command];
    return new Promise<string>((resolve, reject) => {
      execFile('kubectl', args, { signal, timeout: RUN_MS, maxBuffer: MOST_BYTES }, (error, stdout, stderr) =>
        error ? reject(failure(error, stderr)) : resolve(stdout),
      )
        // A kubectl that ends before it has read its input says why by itself.
        .stdin?.on('error', () => {})
        .end(input);
    });
  }

  /** `get --raw` can set no header, so this goes through `kubectl proxy`: the token is then in no URL and no command line. */
  async getWithToken(path: string, token: string, signal: AbortSignal): Promise<unknown> {
    const socketPath = await (this.#proxy ?? this.#startProxy()).socket;
    const body = await new Promise<string>((resolve, reject) => {
      const request = get(
        { socketPath, path, signal, agent: false, headers: { [TOKEN_HEADER]: token } },
        (response) => {
          let text = '';
          response
            .setEncoding('utf8')
            .on('error', reject)
            .on('data', (chunk: string) => {
              text += chunk;
              if (text.length > MOST_BYTES) request.destroy(new Error('the answer is too long'));
            })
            .on('end', () => {
              if (response.statusCode === 200) resolve(text);
              else
                reject(
                  new Error(
                    `HTTP ${response.statusCode}: ${plain(/"message": ?"(.*?)(?<!\\)"/.exec(text)?.[1] ?? text.trim(), 300)}`,
                  ),
                );
            });
        },
      );
      const deadline = setTimeout(
        () => request.destroy(new Error(`no answer within ${REQUEST_SECONDS} s`)),
        REQUEST_SECONDS * 1000,
      );
      request.on('error', reject).on('close', () => clearTimeout(deadline));
    });
    return parsed(body);
  }

  close(): void {
    this.#proxy?.stop();
  }

  /** The proxy lends the user's credentials to whoever connects: hence a socket in a private folder, and agents' reports and recordings only. */
  #startProxy(): { socket: Promise<string> } {
    const folder = mkdtempSync(join(tmpdir(), 'pathprobe-'));
    const path = join(folder, 'api');
    const child = spawn(
      'kubectl',
      [
        ...this.#flags,
        'proxy',
        `--unix-socket=${path}`,
        '--append-server-path',
        '--accept-paths=/pods/[^/]+/proxy/v1/(cluster|cluster/history|report|recording)$',
      ],
      { stdio: ['ignore', 'pipe', 'pipe'] },
    );

    const onSignal = (signal: NodeJS.Signals): void => {
      stop();
      process.kill(process.pid, signal);
    };
    const stop = (): void => {
      if (this.#proxy?.stop === stop) this.#proxy = undefined;
      for (const signal of SIGNALS) process.off(signal, onSignal);
      child.kill();
      rmSync(folder, { recursive: true, force: true });
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);

    const socket = new Promise<string>((resolve, reject) => {
      let stderr = '';
      const deadline = setTimeout(stop, RUN_MS).unref();
      const ended = (error: unknown): void => {
        stop();
        reject(failure(error, stderr));
      };
      child.on('error', ended).on('close', ended);
      child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
        stderr = (stderr + chunk).slice(-2000);
      });
      child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
        if (!chunk.includes('Starting to serve')) return;
        clearTimeout(deadline);
        resolve(path);
      });
    });
    this.#proxy = { socket, stop };
    return this.#proxy;
  }
}
