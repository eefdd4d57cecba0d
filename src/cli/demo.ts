import { AS_HOST_AGENT, startAgent } from '../demo/agent-process.ts';
import { isFree, LOOPBACK } from '../demo/sockets.ts';
import { say, tellStory } from '../demo/story.ts';
import { standInTraffic } from '../demo/traffic.ts';
import { buildWorld, type World } from '../demo/world.ts';
import { OperatorError } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { defineCommand } from './command-flags.ts';
import { wantsColour } from './gate.ts';
import { runCommand } from './run.ts';

const HELP = `Usage: pathprobe demo [--port PORT]

Runs six real agents, as three nodes, on ${LOOPBACK} alone, with stand-ins for the Kubernetes API,
DNS and a few workloads. It stages faults and mends them, and prints what the agents say. It needs no
cluster and no privileges, and captures no packets. Ctrl-C ends it.

Flags:
  --port PORT   HTTP port of the first agent (default: 9473); the others take free ports
  -h, --help    Show this help
`;

const FLAGS = { port: { type: 'string', default: '9473' } } as const;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function welcome({ agents }: World, port: number): string {
  const url = `${LOOPBACK}:${port}`;
  const tips = [
    [`curl ${url}`, 'node cp1, from the host and the pod network'],
    [`curl ${url}/cluster`, 'all nodes, and who reaches whom'],
    [`curl ${url}/verdict`, 'one line'],
    [`curl ${url}/history`, 'what happened earlier'],
    [`curl ${url}/metrics`, 'for Prometheus'],
    [`curl ${url}/v1/report`, 'JSON'],
    ...agents
      .filter(({ variant }) => variant === 'host')
      .slice(1)
      .map(({ node, httpPort }) => [`curl ${LOOPBACK}:${httpPort}`, `node ${node}`]),
  ];
  return `pathprobe demo: ${agents.length} real agents, two for each node, probe over real sockets on ${LOOPBACK}.
There is no cluster here: the API servers, the DNS servers and the workloads are stand-ins.
No packet is captured: in place of the packet filter, stand-in proxies report the workloads' connects.

In another terminal, try:
${tips.map(([command = '', what]) => `  ${command.padEnd(32)} # ${what}`).join('\n')}
Or open http://${url}/ in a browser. Ctrl-C ends the demo.

`;
}

const showDemo = defineCommand('demo', HELP, { options: FLAGS }, async ({ values }) => {
  const port = Number(values.port);
  if (!/^\d+$/.test(values.port) || port < 1 || port > 65_535)
    throw new OperatorError(`--port is "${plain(values.port)}"; it must be from 1 to 65535`);
  if (!(await isFree(port))) {
    throw new OperatorError(
      `cannot listen on ${LOOPBACK}:${port}: the port is in use, or not yours to use. Stop what has it, or give another: pathprobe demo --port 19473`,
    );
  }

  const over = new AbortController();
  const end = (): void => over.abort();
  const undoing: (() => Promise<void> | void)[] = [];
  for (const signal of SIGNALS) process.on(signal, end);
  // The reader has gone, as after `| head`.
  process.stdout.on('error', end);
  try {
    const world = await buildWorld(port, (undo) => undoing.push(undo));
    for (const agent of world.agents) {
      const running = startAgent(agent, world);
      undoing.push(() => running.stop());
      void running.ended.then((why) => {
        if (over.signal.aborted) return;
        const ending = `The ${agent.variant} agent of ${agent.node} has ended: ${why}`;
        // Losing any other is one more fault for the rest to find.
        if (agent.httpPort === port) over.abort(new OperatorError(ending));
        else say(ending);
      });
    }
    process.stdout.write(welcome(world, port));
    return await tellStory(world, port, wantsColour(), over.signal);
  } catch (error) {
    if (!over.signal.aborted) throw error;
    if (over.signal.reason instanceof OperatorError) throw over.signal.reason;
    return 0;
  } finally {
    end();
    for (const undo of undoing.reverse()) await undo();
    for (const signal of SIGNALS) process.off(signal, end);
  }
});

/** Only the demo itself can start a host agent, since that needs the channel to its parent. */
export const demoCommand = (args: string[]): Promise<number> =>
  args[0] === AS_HOST_AGENT && process.send ? runCommand(args.slice(1), standInTraffic()) : showDemo(args);
