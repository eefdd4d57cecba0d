import type { NamespaceReport } from '../model/namespace.ts';
import type { ClusterReport, Report } from '../model/report.ts';
import { OperatorError } from '../util/errors.ts';
import { clusterText } from '../views/cluster-text.ts';
import { namespaceHeadline, namespaceText } from '../views/namespace-text.ts';
import { reportText } from '../views/report-text.ts';
import { defineCommand } from './command-flags.ts';
import { CONNECTION_FLAGS, CONNECTION_HELP, nodeName, teamNamespace, withAgentPods } from './connection.ts';
import { parseWait, runGate } from './gate.ts';
import { fetchClusterReport, fetchNamespaceReport, fetchNodeReport } from './fetch-reports.ts';

const HELP = `Usage: pathprobe status [NODE] [flags]
       kubectl pathprobe status [NODE] [flags]

Asks the agents, through kubectl, whether the cluster's network is healthy and what is broken.
With NODE, shows that node's own results, from the host and the pod network side by side.
With -n, shows that namespace's findings and watched applications, and the cluster's critical findings.

Flags:
  --wait DURATION        Keep looking until all is healthy, for at most this long (90s, 5m)
  --json                 Print the report as JSON
  -n, --namespace NAME   A team's namespace. That of the agents stands for the whole cluster
  --all                  With NODE, a row for every check
${CONNECTION_HELP}
  -h, --help             Show this help

Exit code: 0 healthy (warnings included), 1 a critical finding, 2 cannot tell.
In the agents' namespace you need the role pathprobe-view, or to list pods and get pods/proxy. Where the
API server cannot reach the agents' port, it falls back to port-forward, which needs pods/portforward.

Examples:
  pathprobe status
  pathprobe status -n shop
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

const namespaceLine = (report: NamespaceReport): string | undefined =>
  report.status === 'warning' ? undefined : `namespace ${report.namespace}: ${namespaceHeadline(report)}`;

const isUnwatched = ({ applications }: NamespaceReport): boolean =>
  applications.every(({ status }) => status === 'not_checked');

export const statusCommand = defineCommand('status', HELP, SYNTAX, async ({ values, positionals }) => {
  if (positionals.length > 1) throw new OperatorError('give at most one NODE. See pathprobe status --help');
  const node = positionals[0] === undefined ? undefined : nodeName(positionals[0]);
  return withAgentPods(values, (pods, kubectl) =>
    runGate<Report | ClusterReport | NamespaceReport>({
      waitMs: parseWait(values.wait),
      json: values.json,
      // Whose namespace it is may show only during a wait, once the agents are installed.
      async look() {
        const namespace = await teamNamespace(values, pods, kubectl);
        if (namespace === undefined) return node === undefined ? fetchClusterReport(pods) : fetchNodeReport(pods, node);
        if (node === undefined) return fetchNamespaceReport(pods, namespace);
        throw new OperatorError(`a node is in no namespace, and no agent runs in ${namespace}; give NODE or -n`);
      },
      text(result, colour) {
        if ('namespace' in result) return namespaceText(result, { colour });
        return 'nodes' in result ? clusterText(result, { colour }) : reportText(result, { colour, all: values.all });
      },
      line: (result) => ('namespace' in result ? namespaceLine(result) : undefined),
      isLastWord: (result) => 'namespace' in result && (!result.complete || (result.settled && isUnwatched(result))),
    }),
  );
});
