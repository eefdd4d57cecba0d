import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { plain } from '../util/text.ts';
import type { DemoAgent, World } from './world.ts';

/** Quicker than the defaults, so that a fault shows and fades while one watches. */
const PACE = ['--interval=2s', '--window=20s'];

/** Loaded into each agent. Its stdin ends when the demo does, even by SIGKILL, which no handler in the demo would see. */
const lifeline = (folder: string): string =>
  `data:text/javascript,${encodeURIComponent(`
  import { rmSync } from 'node:fs';
  process.stdin.resume().on('close', () => {
    try { rmSync(${JSON.stringify(folder)}, { recursive: true, force: true }); } finally { process.exit(); }
  });`)}`;

export interface AgentProcess {
  /** Resolves with its last words when it has ended. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

/** The word after `demo` that starts one of its host agents. */
export const AS_HOST_AGENT = 'host-agent';

/** Runs this same program as an agent. */
export function startAgent(agent: DemoAgent, world: World): AgentProcess {
  const { node, variant, httpPort, echoPort, hairpinPort } = agent;
  const isHost = variant === 'host';
  const child = spawn(
    process.execPath,
    [
      ...process.execArgv.filter((flag) => !flag.startsWith('--inspect')),
      '--import',
      lifeline(world.folder),
      realpathSync(process.argv[1] ?? ''),
      ...(isHost ? ['demo', AS_HOST_AGENT] : ['run']),
      `--inventory=${world.inventoryOf(agent)}`,
      `--node-name=${node}`,
      `--variant=${variant}`,
      `--http-port=${httpPort}`,
      `--echo-port=${echoPort}`,
      '--hairpin=on',
      `--hairpin-port=${hairpinPort}`,
      `--icmp=${process.getuid?.() === 0 ? 'on' : 'off'}`,
      ...PACE,
    ],
    {
      // The user's own settings could name targets beyond this machine.
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PATHPROBE|KUBERNETES)_/i.test(name))),
      stdio: ['pipe', 'ignore', 'pipe', isHost ? 'ipc' : 'ignore'],
    },
  );
  // The callback takes the error of a send to an agent that has ended.
  if (isHost) world.watchers.set(node, (sighting) => child.send(sighting, () => undefined));

  let stderr = '';
  child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = (stderr + chunk).slice(-1000);
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) => resolve(plain(stderr.trim(), 1000) || (signal ?? `exit code ${code}`)));
  });
  return {
    ended,
    async stop() {
      // It has nothing to save, and no peer left to tell.
      child.kill('SIGKILL');
      await ended;
    },
  };
}
