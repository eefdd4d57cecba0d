import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import {
  changing,
  command,
  fromSource,
  iptables,
  local,
  needing,
  onHost,
  searchFiles,
} from '../../src/engine/explain/commands.ts';
import { stepText } from '../../src/engine/explain/step-text.ts';
import { commandLines } from '../../src/views/command-text.ts';
import { apiServer, check, CONTROL_PLANE, DOWN, evidenceOf, nodeEcho, nodeStatus, podEcho } from './builders.ts';

const DEBUG = 'kubectl -n pathprobe debug node/w2 --attach --profile=sysadmin --image=nicolaka/netshoot:v0.14 --';
const debugging = (line) => `${DEBUG} sh -c 'sleep 3; ${line}'`;
const API_DOWN = CONTROL_PLANE.map((node) => apiServer(node, DOWN));
const links = onHost('w2', 'ip link');
const inPod = (line) => fromSource(podEcho('w2'), line);
const by = (commands, observations = []) => evidenceOf(observations, { settings: { commands, podAgent: 'agent-x' } });

test("a node's command uses kubectl debug, with the node's own iptables and files", () => {
  expect(stepText(links, evidenceOf())).toBe(debugging('ip link'));
  expect(stepText(iptables('w2', nodeEcho('w2'), '-S'), evidenceOf())).toBe(debugging('chroot /host iptables -S'));
  expect(stepText(searchFiles('w2', 'x', ['/etc/a']), evidenceOf())).toBe(debugging('grep -rsi x /host/etc/a'));
  expect(stepText(searchFiles('w2', 'x', ['/etc/a']), by('ssh'))).toBe('ssh w2 sudo grep -rsi x /etc/a');
  expect(stepText(links, evidenceOf([], { settings: { namespace: 'net', debugImage: 'own/tools:1' } }))).toMatch(
    /^kubectl -n net .* --image=own\/tools:1 /,
  );
});

test('ssh takes over when the API is down, and not for one server or for pods alone', () => {
  expect(stepText(links, by('auto', API_DOWN))).toBe('ssh w2 sudo ip link');
  expect(stepText(links, by('auto', [apiServer('cp1', DOWN), apiServer('cp2')]))).toContain(DEBUG);
  const podsOnly = [apiServer('cp1', DOWN, { variant: 'pod' }), apiServer('cp1')];
  expect(stepText(links, by('auto', podsOnly))).toContain(DEBUG);
  const balancer = apiServer('cp1', DOWN, { role: 'balancer', target: 'lb:443' });
  expect(stepText(links, by('auto', [balancer, apiServer('cp2')]))).toMatch(/^ssh/);
});

test('ssh takes over for a node whose kubelet is out of reach, and for no other', () => {
  const withStatus = (status) => evidenceOf([], { inventory: { nodes: [nodeStatus('w2', status)] } });
  expect(stepText(links, evidenceOf(), ['w2'])).toMatch(/^ssh/);
  expect(stepText(links, evidenceOf(), ['w3'])).toContain(DEBUG);
  expect(stepText(links, evidenceOf([check({ path: 'kubelet', target: 'w2' }, DOWN)]))).toMatch(/^ssh/);
  expect(stepText(links, withStatus({ ready: false }))).toMatch(/^ssh/);
  expect(stepText(links, withStatus({ ready: false, networkProblem: 'no CNI' }))).toContain(DEBUG);
});

test('Talos and `commands: kubectl` never get ssh, and are told what kubectl waits for', () => {
  const nodes = [nodeStatus('w1', { platform: { distribution: 'talos' } })];
  for (const evidence of [evidenceOf(API_DOWN, { inventory: { nodes } }), by('kubectl', API_DOWN)])
    expect(stepText(links, evidence)).toBe(`${debugging('ip link')}  # works only once the API reaches w2`);
});

test("a pod's command runs in a new pod on that node, or in the agent's network where that differs", () => {
  const entering = /nsenter -n -t .*POD_NAME\[=\]agent-x.* ip link/;
  expect(stepText(inPod('ip link'), by('auto'))).toMatch(
    / run .*--rm .*"nodeName":"w1".* -- sh -c 'sleep 3; ip link'$/,
  );
  expect(stepText(needing('agent', inPod('ip link')), by('auto'))).toMatch(entering);
  expect(stepText(inPod('ip link'), by('ssh'))).toMatch(entering);
  const selected = evidenceOf([], { settings: { podAgent: 'agent-x' }, inventory: { policy: {} } });
  expect(stepText(inPod('ip link'), selected)).toMatch(entering);
});

test('a name is resolved as a pod does for as long as the API is up', () => {
  const step = needing('resolver', inPod('nc -vz db.shop 80'));
  expect(stepText(step, by('ssh'))).toContain(' run ');
  expect(stepText(step, by('ssh', API_DOWN))).toMatch(/^ssh .*# this uses the node's resolver$/);
});

test('a change is marked, with what it changes', () => {
  expect(stepText(changing(onHost('w2', 'x', 'why')), evidenceOf())).toMatch(/ {2}# CHANGES w2: why$/);
  expect(stepText(changing(local('x')), evidenceOf())).toBe('x  # CHANGES the cluster');
});

describe.each(['kubectl', 'ssh'])('by %s, as the text report wraps it', (commands) => {
  const STAND_INS = `
    sudo() { "$@"; }
    nsenter() { while [ "$1" != printf ] && [ "$1" != sh ]; do shift; done; "$@"; }
    sh() { bash "$@"; }
    sleep() { :; }
    export -f sudo nsenter sh sleep
    ssh() { shift; bash -c "$*"; }
    kubectl() { while [ "$1" != -- ]; do shift; done; shift; "$@"; }`;

  test.each(['plain', `a b'; echo "$(id)" #`, "x  # '; echo y", 'a!b `id` \\n $HOME', 'long word '.repeat(20)])(
    '%s stays one word',
    (name) => {
      const print = command`printf %s ${name}`;
      for (const line of [print, `${print} | cat`]) {
        for (const step of [onHost('w2', line, "it's why"), inPod(line), needing('agent', inPod(line))]) {
          const pasted = commandLines(stepText(step, by(commands)), '    ');
          expect(pasted.filter((text) => text.length > 100)).toEqual([]);
          expect(execFileSync('bash', ['-c', [STAND_INS, ...pasted].join('\n')], { encoding: 'utf8' })).toBe(name);
        }
      }
    },
  );
});

test("ssh never goes to a host that only the node's other agent has named", () => {
  const elsewhere = onHost('root@elsewhere.example', 'ip link');
  for (const evidence of [by('ssh'), by('auto', API_DOWN)]) expect(stepText(elsewhere, evidence)).toMatch(/^kubectl /);
});
