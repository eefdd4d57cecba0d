import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** With no variables but `env`: a proxy setting must not leak in. Its output goes to the file `log`. */
export function start(command: string[], log: string, env: Record<string, string> = {}): ChildProcess {
  const output = openSync(log, 'w');
  return spawn(command[0]!, command.slice(1), {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', output, output],
  });
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.signalCode === null && child.kill('SIGKILL')) await once(child, 'exit');
}

/** User plus system time of all its threads. /proc/PID/stat has the same, but only to 10 ms. */
export const cpuSeconds = ({ pid }: { pid?: number }): number =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')) / 1e9,
    0,
  );

/** In MiB. */
export function memoryOf({ pid }: { pid?: number }): { rss: number; anonymous: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name: string): number => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)?.[1]) / 1024;
  return { rss: field('VmRSS'), anonymous: field('RssAnon'), peak: field('VmHWM') };
}

export interface Usage {
  millicores: number;
  rss: number;
  anonymous: number;
}

/** CPU over `seconds`, and the mean of memory, sampled each second. */
export async function usageOver(child: ChildProcess, seconds: number): Promise<Usage> {
  const [since, cpu] = [performance.now(), cpuSeconds(child)];
  let [rss, anonymous] = [0, 0];
  for (let second = 0; second < seconds; second++) {
    await sleep(1000);
    const memory = memoryOf(child);
    rss += memory.rss / seconds;
    anonymous += memory.anonymous / seconds;
  }
  return { millicores: ((cpuSeconds(child) - cpu) * 1e6) / (performance.now() - since), rss, anonymous };
}

export function fetchText(url: string): Promise<string> {
  return new Promise((resolve, reject) => {
    get(url, { signal: AbortSignal.timeout(10_000) }, (response) => {
      let body = '';
      response
        .setEncoding('utf8')
        .on('data', (chunk: string) => (body += chunk))
        .on('end', () => resolve(body))
        .on('error', reject);
    }).on('error', reject);
  });
}

/** The first answer of `look` that is not falsy and no rejection; undefined after `seconds`. */
export async function poll<T>(seconds: number, look: () => T | Promise<T>): Promise<T | undefined> {
  for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(250)) {
    const found = await Promise.resolve()
      .then(look)
      .catch(() => undefined);
    if (found) return found;
  }
  return undefined;
}

export async function waitFor(what: string, seconds: number, look: () => unknown): Promise<void> {
  if (!(await poll(seconds, look))) throw new Error(`waited ${seconds} s in vain for ${what}`);
}

/** Runs `job` at an offset of its own, until the result is called or the benchmark's process ends. */
export function every(ms: number, job: () => void, offsetMs = Math.random() * ms): () => void {
  let timer = setTimeout(() => {
    timer = setInterval(job, ms);
    job();
  }, offsetMs);
  return () => clearTimeout(timer);
}

const SCRAPE_MS = 15_000;
export const scrapeRegularly = (url: string): (() => void) =>
  every(SCRAPE_MS, () => void fetchText(url).catch(() => {}));
