import { expect } from 'vitest';
import { agentPods, clusterVerdict, eventually, inLab } from './lab.ts';

const FLOW = /UDP from the (host|pod) network of (\S+), source port (\d+), to \[?([\da-f.:]+?)\]?:(\d+) failed/;

/** Runs a command in the network namespace of the agent that has the address. */
const BESIDE_AGENT = `for pid in $(pgrep -f '^node .*pathprobe.cjs run'); do
  if nsenter -t $pid -n ip -o address | grep -qF " $0/"; then exec nsenter -t $pid -n "$@"; fi
done; exit 1`;

/** How many of three UDP echoes are answered, for each source port. */
export async function echoes({ node, variant }, address, port, sourcePorts) {
  const agent = (await agentPods()).find((pod) => pod.node === node && pod.variant === variant);
  const command = [process.execPath, '--import', 'tsx', 'test/cluster/send-echoes.ts', address, port, ...sourcePorts];
  return JSON.parse(await inLab('sh', '-c', BESIDE_AGENT, agent.address, ...command.map(String)));
}

/** Requires that the flow in the finding's evidence really is lost, while other source ports pass. */
export async function namedFlowIsLost() {
  // The agent may have the source port in use just now.
  const [named, ...others] = await eventually(async () => {
    const evidence = (await clusterVerdict()).findings.flatMap((finding) => finding.evidence).join('\n');
    expect(evidence).toMatch(FLOW);
    const [, variant, node, sourcePort, address, port] = FLOW.exec(evidence);
    return echoes({ node, variant }, address, port, [sourcePort, ...Array(8).fill(0)]);
  }, 60_000);
  expect(named, 'answers to the named source port').toBe(0);
  expect(others, 'answers to other source ports').toContain(3);
}
