// Runs the read-only commands of findings as an operator would: pasted into bash, from the text report's own lines.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { commandLines } from '../../src/views/command-text.ts';
import { whyItCannotRun } from './command-outcome.ts';
import { attempt, CLUSTER, eventually, inLab, kubectl, LAB_HOME, ROOT, run } from './lab.ts';

/** The matrix sets it, in vitest.config.ts. */
export const RUNS_COMMANDS = process.env.LAB_COMMANDS === '1';

const MOST_SECONDS = 120;
/** What `timeout -s KILL` exits with, or is killed with. A command's own `timeout` gives 124. */
const KILLED = [137, -1];

/** The lab has no sshd, so ssh enters the node's network, and hands its arguments to a shell as sshd does. */
const OPERATOR = `
mkdir -p /run/lab/bin /run/lab/node-bin
ln -sf "$1/dist/pathprobe.cjs" /run/lab/bin/kubectl-pathprobe
printf '#!/bin/sh\\nexec "$@"\\n' >/run/lab/node-bin/sudo && chmod +x /run/lab/node-bin/sudo
PATH=/run/lab/bin:$PATH
tools=/run/lab/node-bin:$2/debug/bin
ssh() { PATH=$tools:$PATH nsenter "--net=/run/netns/$1" sh -c "\${*:2}"; }
`;

/** What the commands of a fault must print between them. */
const SHOWS = {
  'pods-cannot-reach-api':
    /(nc: connect to \S+ port 443 .*failed|curl: \((7|28)\))[^]*hook forward.*\s+ip saddr .* reject/,
  'host-firewall-drops-pods': /hook input.*\s+iifname "cni0" .* drop/,
  'pods-reset-by-api-firewall': /curl: \(\d+\)/,
  'apiserver-loses-etcd': /etcd failed|deadline exceeded|imeout/,
  'redirect-4443': /-A PREROUTING .*4443/,
  'api-port-blocked': /curl: \(28\)/,
  'api-certificate-foreign': /issuer=CN ?= ?stranger/,
  'mtu-black-hole': /100% packet loss/,
  'bridge-hairpin-off': /hairpin off/,
  'one-dns-replica-mute': /no servers could be reached/,
  'all-dns-replicas-mute': /no servers could be reached/,
  'one-dns-replica-lies': /10\.96\.9\.9/,
  'overlapping-bridge': /dev docker0/,
  'database-blocked': /timed out|refused/,
  'masquerade-missing': /timed out/,
  'nodeport-blocked': /timed out|refused/,
  'dns-misses-new-services': /NXDOMAIN/,
  'new-pods-get-no-address': /no IP addresses available/,
  'tainted-node-without-cni': /dedicated=ingress/,
};

/** With these causes, the way from an API server to a kubelet may fail, though the command runs on the node. */
const HINDERS_ATTACHING = ['kubelet_unreachable', 'conntrack_full', 'packet_loss', 'link_flapping'];

export const loadDebugImage = () => run(join(ROOT, 'test/lab/options/debug-image'), ['load']);

/** `faults` are those that are staged. Returns all that the commands printed. */
export async function runCommands(findings, faults = []) {
  const lines = new Set(findings.flatMap(({ next }) => next).filter((line) => !line.includes('  # CHANGES ')));
  assert.notEqual(lines.size, 0, 'the findings have no read-only command');
  const mayNotAttach = findings.some(({ cause }) => HINDERS_ATTACHING.includes(cause));
  const results = [];
  for (const line of lines) results.push(await runLine(line, mayNotAttach));

  const broken = results.flatMap((result) => {
    const why = whyItCannotRun(result);
    return why ? [`${result.line}\ncannot run: ${why}\n${result.output}`] : [];
  });
  assert.deepEqual(broken, []);
  const output = results.map((result) => result.output).join('\n');
  for (const name of faults) if (SHOWS[name]) assert.match(output, SHOWS[name]);
  return output;
}

async function runLine(line, mayNotAttach) {
  // There is no registry, and an image with no tag would be pulled every time.
  const pasted = commandLines(line.replace('--image=nicolaka/netshoot:v0.14', '--image=lab.local/debug:1'), '    ');
  const bash = ['bash', '-c', OPERATOR + pasted.join('\n'), 'bash', ROOT, LAB_HOME];
  const { code, stdout, stderr } = await attempt(CLUSTER, [
    'exec',
    'timeout',
    '-s',
    'KILL',
    `${MOST_SECONDS}`,
    ...bash,
  ]);
  const result = { line, code, output: stdout + stderr, kubectlSays: stderr, timedOut: KILLED.includes(code) };
  const [, pod, node] = /Creating debugging pod (\S+) with container \S+ on node (\S+)\./.exec(stdout) ?? [];
  // A container's two outputs may arrive as one.
  if (!pod) return { ...result, complaints: line.includes(' --attach ') ? result.output : stderr };

  try {
    const { code: ownCode, log } = await endOf(pod, node);
    const lost = mayNotAttach ? { kubectlSays: '', timedOut: false, output: log } : {};
    return { ...result, code: ownCode, complaints: log, ...lost };
  } finally {
    await kubectl('-n', 'pathprobe', 'delete', 'pod', pod, '--wait=false');
  }
}

/** kubectl debug does not pass on the exit code. The log is read from the node's disk, which no fault cuts off. */
async function endOf(pod, node) {
  const code = await eventually(async () => {
    const { status } = JSON.parse(await kubectl('-n', 'pathprobe', 'get', 'pod', pod, '-o', 'json'));
    const ended = status.containerStatuses?.[0].state.terminated;
    assert.ok(ended, `${pod} has not ended: ${JSON.stringify(status)}`);
    return ended.exitCode;
  }, 60_000);
  // Each line of a container's log begins with a time, a stream and a flag.
  const log = await inLab('sh', '-c', `cat /run/lab/${node}/pod-logs/pathprobe_${pod}_*/*/*.log | cut -d' ' -f4-`);
  return { code, log };
}
