// Starts kubectl, and sees to it that neither the child nor its files outlive this process.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';

export const MOST_ANSWER_BYTES = 32 * 1024 * 1024;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const cleanUps = new Set<() => void>();

function onSignal(signal: NodeJS.Signals): void {
  for (const cleanUp of cleanUps) cleanUp();
  process.kill(process.pid, signal);
}

/** The result runs `action`, and so does a signal that comes first. */
function alsoOnSignal(action: () => void): () => void {
  const cleanUp = (): void => {
    if (!cleanUps.delete(cleanUp)) return;
    if (cleanUps.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
    action();
  };
  if (cleanUps.size === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  cleanUps.add(cleanUp);
  return cleanUp;
}

/** A file's name in a new folder that only this user can open. */
export function privateFile(name: string): { path: string; remove: () => void } {
  const folder = mkdtempSync(join(tmpdir(), 'pathprobe-'));
  return { path: join(folder, name), remove: alsoOnSignal(() => rmSync(folder, { recursive: true, force: true })) };
}

function failure(error: unknown, stderr: string): Error {
  if (codeOf(error) === 'ENOENT')
    return new OperatorError('kubectl is not on the PATH. Install it, or ask an agent: curl NODE_IP:9473/cluster');
  // Its own words come last, after any warnings and log lines.
  const lastLine = stderr.trim().split('\n').at(-1);
  return new Error(plain(lastLine || `kubectl ended without a word (${codeOf(error) ?? 'killed or timed out'})`, 400));
}

export interface KubectlProcess {
  /** All that it has printed, once it has ended well. Else it rejects with kubectl's last line. */
  output: Promise<string>;
  /** For a command that goes on running. It rejects if kubectl ends first. */
  printed(pattern: RegExp): Promise<RegExpExecArray>;
  stop: () => void;
}

export function startKubectl(args: string[], { signal, input }: KubectlInput = {}): KubectlProcess {
  const child = spawn('kubectl', args, { signal });
  let [stdout, stderr] = ['', ''];
  const stop = alsoOnSignal(() => {
    child.kill();
    // A credential plugin may hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  });
  // A kubectl that ends before it has read its input says why by itself.
  child.stdin.on('error', () => {}).end(input);
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-8000)));
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    stdout += chunk;
    if (stdout.length <= MOST_ANSWER_BYTES) return;
    stderr = `the answer is larger than ${MOST_ANSWER_BYTES} bytes`;
    stop();
  });
  const output = new Promise<string>((resolve, reject) => {
    child.on('error', (error) => reject(failure(error, stderr)));
    child.on('close', (code) => (code === 0 && !child.killed ? resolve(stdout) : reject(failure(undefined, stderr))));
  });
  output.then(stop, stop);

  const printed = (pattern: RegExp): Promise<RegExpExecArray> =>
    new Promise((resolve, reject) => {
      child.stdout.on('data', () => {
        const match = pattern.exec(stdout);
        if (match) resolve(match);
      });
      output.then(() => reject(failure(undefined, stderr)), reject);
    });
  return { output, printed, stop };
}

export interface KubectlInput {
  signal?: AbortSignal;
  input?: string;
}
