import { setTimeout as sleep } from 'node:timers/promises';
import { loadSettings } from '../config/load.ts';
import { PATH_NAMES } from '../registry.ts';
import { OperatorError } from '../util/errors.ts';
import { reportText } from '../views/report-text.ts';
import { assemble } from './assemble.ts';
import { EXIT, parseWait, runGate } from './gate.ts';

/** A single look is short, so it probes faster: enough samples to see one bad backend in three. */
const LOOK = { intervalMs: 2000, leastMs: 7000 };

const HELP = `Usage: pathprobe check [--wait DURATION] [--json] [flags of \`pathprobe run\`]

Probes from where it runs (a Job, an init container, helm test) for a few seconds, and prints the verdict.
It opens no port. Outside a cluster it needs --inventory FILE and --node-name.

  --wait DURATION   keep looking until all is healthy, for at most this long (90s, 5m)
  --json            print the report as JSON

Exit code: 0 healthy or only warnings, 1 a critical finding, 2 cannot tell.
`;

/** Takes this command's own flags out, and leaves the settings. */
function splitArgs(args: string[]): { wait: string | undefined; json: boolean; rest: string[] } {
  const words = args.flatMap((arg) => (arg.startsWith('--wait=') ? ['--wait', arg.slice('--wait='.length)] : [arg]));
  const index = words.indexOf('--wait');
  const [, wait] = index < 0 ? [] : words.splice(index, 2);
  if (index >= 0 && wait === undefined) throw new OperatorError('--wait needs a duration, such as 90s or 5m');
  return { wait, json: words.includes('--json'), rest: words.filter((word) => word !== '--json') };
}

export async function checkCommand(args: string[]): Promise<number> {
  if (args.includes('--help') || args.includes('-h')) {
    process.stdout.write(HELP);
    return 0;
  }
  const { wait, json, rest } = splitArgs(args);
  const waitMs = parseWait(wait);
  // A pod that does not say otherwise is on the pod network.
  const unsaid = process.env.KUBERNETES_SERVICE_HOST ? { PATHPROBE_VARIANT: 'pod' } : {};
  const settings = loadSettings(rest, { ...unsaid, ...process.env }, PATH_NAMES);
  const { agent, api } = assemble(
    { ...settings, interval: Math.min(settings.interval, LOOK.intervalMs) },
    () => {},
    false,
  );
  // As a container's first process it would otherwise ignore both, and keep its pod terminating.
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, () =>
      process.stderr.write(`pathprobe: cannot tell: stopped by ${signal}\n`, () => process.exit(EXIT.cannotTell)),
    );
  }
  agent.start();
  await sleep(LOOK.leastMs);
  return runGate({ look: () => api.report(), text: (report, colour) => reportText(report, { colour }), waitMs, json });
}
