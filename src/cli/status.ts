import { readFileSync } from 'node:fs';
import { codeOf, OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { clusterText } from '../views/cluster-text.ts';
import { reportText } from '../views/report-text.ts';
import { AgentPods } from './agent-pods.ts';
import { parseFlags } from './command-flags.ts';
import { parseWait, runGate } from './gate.ts';
import { Kubectl } from './kubectl.ts';
import { lookAtCluster, lookAtNode } from './status-look.ts';

const HELP = `Usage: pathprobe status [NODE] [flags]
       kubectl pathprobe status [NODE] [flags]

Asks the agents, through kubectl, whether the cluster's network is healthy and what is broken.
With NODE, shows that node's own results, from the host and the pod network side by side.

Flags:
  --wait DURATION        Keep looking until all is healthy, for at most this long (90s, 5m)
  --json                 Print the report as JSON
  --all                  With NODE, a row for every check
  -n, --namespace NAME   Where pathprobe is installed (default: pathprobe)
  --context NAME         The kubeconfig context to use
  --kubeconfig FILE      The kubeconfig file to use
  --token-file FILE      The agents' token, if they have one and you may not read its Secret
  -h, --help             Show this help

Exit code: 0 healthy (warnings included), 1 a critical finding, 2 cannot tell.
In that namespace you need to list pods and to get pods/proxy.

Examples:
  pathprobe status
  pathprobe status worker-3 --context staging
  pathprobe status --wait 5m && ./deploy.sh
`;

const FLAGS = {
  wait: { type: 'string' },
  json: { type: 'boolean', default: false },
  all: { type: 'boolean', default: false },
  namespace: { type: 'string', short: 'n', default: 'pathprobe' },
  context: { type: 'string' },
  kubeconfig: { type: 'string' },
  'token-file': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Both go into URLs and selectors. */
function objectName(what: string, name: string): string {
  if (/^[a-z0-9][a-z0-9.-]{0,252}$/.test(name)) return name;
  throw new OperatorError(
    `${what} is "${plain(name)}"; it must be a Kubernetes name: lower-case letters, digits, dots and dashes`,
  );
}

function readToken(file: string): string {
  let token: string;
  try {
    token = readFileSync(file, 'utf8').trim();
  } catch (error) {
    throw new OperatorError(`--token-file: cannot read ${plain(file)} (${codeOf(error)})`);
  }
  if (!/^[ -~]+$/.test(token))
    throw new OperatorError(`--token-file: ${plain(file)} must hold the token alone, on one line`);
  return token;
}

export async function statusCommand(args: string[]): Promise<number> {
  // kubectl takes -n=NAME too.
  const spelt = args.map((arg) => arg.replace(/^-n=/, '--namespace='));
  const { values, positionals } = parseFlags('status', { args: spelt, options: FLAGS, allowPositionals: true });
  if (values.help) {
    process.stdout.write(HELP);
    return 0;
  }
  if (positionals.length > 1) throw new OperatorError('give at most one NODE. See pathprobe status --help');
  const node = positionals[0] === undefined ? undefined : objectName('NODE', positionals[0].replace(/^nodes?\//, ''));
  const gate = { waitMs: parseWait(values.wait), json: values.json };
  const token = values['token-file'] === undefined ? undefined : readToken(values['token-file']);

  const kubectl = new Kubectl(
    (['context', 'kubeconfig'] as const).flatMap((flag) => (values[flag] ? [`--${flag}=${values[flag]}`] : [])),
  );
  const pods = new AgentPods(kubectl, objectName('--namespace', values.namespace), token);
  try {
    return await (node === undefined
      ? runGate({
          ...gate,
          look: () => lookAtCluster(pods),
          text: (cluster, colour) => clusterText(cluster, { colour }),
        })
      : runGate({
          ...gate,
          look: () => lookAtNode(pods, node),
          text: (report, colour) => reportText(report, { colour, all: values.all }),
        }));
  } finally {
    kubectl.close();
  }
}
