import { OperatorError } from '../util/errors.ts';
import { clusterText } from '../views/cluster-text.ts';
import { reportText } from '../views/report-text.ts';
import { defineCommand } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, nodeName, withAgentPods } from './connection.ts';
import { parseWait, runGate } from './gate.ts';
import { fetchClusterReport, fetchNodeReport } from './fetch-reports.ts';

const HELP = `Usage: pathprobe status [NODE] [flags]
       kubectl pathprobe status [NODE] [flags]

Asks the agents, through kubectl, whether the cluster's network is healthy and what is broken.
With NODE, shows that node's own results, from the host and the pod network side by side.

Flags:
  --wait DURATION        Keep looking until all is healthy, for at most this long (90s, 5m)
  --json                 Print the report as JSON
  -n, --namespace NAME   A team's namespace. That of the agents stands for the whole cluster
  --all                  With NODE, a row for every check
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0 healthy (warnings included), 1 a critical finding, 2 cannot tell.
In that namespace you need to list pods and to get pods/proxy. Where the API server cannot reach
the agents' port, it falls back to port-forward, for which you need to create pods/portforward.

Examples:
  pathprobe status
  pathprobe status worker-3 --context staging
  pathprobe status --wait 5m && ./deploy.sh
`;

const FLAGS = {
  wait: { type: 'string' },
  json: { type: 'boolean', default: false },
  all: { type: 'boolean', default: false },
  ...CONNECTION_FLAGS,
} as const;
const SYNTAX = { options: FLAGS, allowPositionals: true } as const;

export const statusCommand = defineCommand('status', HELP, SYNTAX, async ({ values, positionals }) => {
  if (positionals.length > 1) throw new OperatorError('give at most one NODE. See pathprobe status --help');
  const node = positionals[0] === undefined ? undefined : nodeName(positionals[0]);
  const gate = { waitMs: parseWait(values.wait), json: values.json };
  return withAgentPods(values, (pods) =>
    node === undefined
      ? runGate({
          ...gate,
          look: () => fetchClusterReport(pods),
          text: (cluster, colour) => clusterText(cluster, { colour }),
        })
      : runGate({
          ...gate,
          look: () => fetchNodeReport(pods, node),
          text: (report, colour) => reportText(report, { colour, all: values.all }),
        }),
  );
});
