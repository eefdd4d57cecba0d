import { type ChildProcess, spawn } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const INSIDE = fileURLToPath(new URL('inside.cjs', import.meta.url));

export const nodeFlagsIn = (dockerfile: string): string[] =>
  (JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)![1]!) as string[]).filter((word) => word.startsWith('--'));

/** The tests also run on Nodes that are older than the image's, and lack one of its flags. */
export const IMAGE_FLAGS = nodeFlagsIn(readFileSync(fromRoot('Dockerfile'), 'utf8')).filter(
  (flag) => parseInt(process.versions.node) >= 24 || !flag.startsWith('--wasm-wrapper-tiering-budget'),
);

/** A copy, so that a build in mid-run changes nothing. */
export function copyBundle(folder: string): string {
  const bundle = join(folder, 'pathprobe.cjs');
  for (const name of ['pathprobe.cjs', 'commands.cjs']) copyFileSync(fromRoot(`dist/${name}`), join(folder, name));
  symlinkSync(fromRoot('node_modules'), join(folder, 'node_modules'));
  return bundle;
}

export interface Vitals {
  rss: number;
  timers: number;
  descriptors: number;
}

/** One run of the bundle. It inherits no environment, and so no setting that could name a target. */
export class Program {
  stdout = '';
  stderr = '';
  /** The exit code, or the signal. */
  readonly ended: Promise<number | string>;
  running = true;
  readonly #child: ChildProcess;
  readonly #waiting: ((result: never) => void)[] = [];

  constructor(bundle: string, args: string[], env: Record<string, string> = {}) {
    const child = (this.#child = spawn(process.execPath, [...IMAGE_FLAGS, '--require', INSIDE, bundle, ...args], {
      env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    }));
    child.stdout!.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    child.stderr!.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    child.on('message', ({ id, result }: { id: number; result: never }) => this.#waiting[id]!(result));
    this.ended = new Promise((resolve) =>
      child.on('close', (code, signal) => {
        this.running = false;
        resolve(code ?? signal!);
      }),
    );
  }

  get pid(): number {
    return this.#child.pid!;
  }

  /** Throws unless every whole line is JSON. */
  get logs(): { event: string; level: string; [field: string]: unknown }[] {
    return this.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  logged(event: string): Program['logs'] {
    return this.logs.filter((line) => line.event === event);
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.ended;
  }

  stepClock(ms: number): Promise<void> {
    return this.#call('stepClock', ms);
  }

  async vitals(): Promise<Vitals> {
    return { ...(await this.#call<Vitals>('vitals')), descriptors: readdirSync(`/proc/${this.pid}/fd`).length };
  }

  /** Bytes in use after a full collection. Ask rarely: collections that it would not have made flatter its RSS. */
  liveHeap(): Promise<number> {
    return this.#call('liveHeap');
  }

  #call<T>(name: string, argument?: unknown): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#child.send({ id: this.#waiting.push(resolve) - 1, name, argument }, (error) => error && reject(error));
      void this.ended.then((how) => reject(new Error(`the agent ended with ${how}: ${this.stderr}`)));
    });
  }
}
