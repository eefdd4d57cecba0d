import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { clusterVerdict, eventually, fault, getJson, kubectl, NODES, rolledOut } from './lab.ts';

export const named = (findings) => findings.map(({ cause, subject }) => `${cause} ${subject}`);

export const healthy = (nodes = NODES) =>
  eventually(async () => {
    const verdict = await clusterVerdict();
    assert.deepEqual(named(verdict.findings), []);
    assert.deepEqual(
      verdict.nodes.map(({ node, status }) => [node, status]),
      nodes.map((node) => [node, 'ok']),
    );
    assert.ok(verdict.settled, 'not settled');
  }, 180_000);

/** Every finding that any node's host agent has raised since `since`, however briefly. */
export async function raisedSince(since, nodes = NODES) {
  const histories = await Promise.all(nodes.map((node) => getJson(node, '/v1/history')));
  return histories.flatMap(({ node, findings }) =>
    findings.filter(({ start }) => start >= since).map((finding) => ({ ...finding, by: node })),
  );
}

/** Takes effect at the next restart. */
export const putSettings = (settings) =>
  kubectl(
    '-n',
    'pathprobe',
    'patch',
    'configmap',
    'pathprobe',
    '-p',
    JSON.stringify({ data: { 'settings.yaml': JSON.stringify(settings) } }),
  );

export async function restartAgents() {
  await kubectl('-n', 'pathprobe', 'rollout', 'restart', 'daemonset');
  await rolledOut();
}

/** Waits until the cluster's verdict is these findings, in this order, and nothing else. */
export function diagnosed(...expected) {
  return eventually(async () => {
    const { findings } = await clusterVerdict();
    assert.deepEqual(
      named(findings),
      expected.flatMap(({ cause, subjects }) => subjects.map((subject) => `${cause} ${subject}`)),
    );
    for (const { cause, severity = 'critical', says = /./ } of expected) {
      const finding = findings.find((one) => one.cause === cause);
      assert.equal(finding.severity, severity);
      assert.match(JSON.stringify(finding), says);
    }
    return findings;
  }, 180_000);
}

/** A pod's name is known only in the running lab. */
export const resolved = async (scenario) => ({ ...scenario, subjects: await scenario.subjects() });

/** Breaks the lab in one way or several at once, holds the diagnosis to them, runs `during`, and mends it. */
export async function replay(oneOrSeveral, during = () => sleep(1000)) {
  await healthy();
  const since = new Date().toISOString();
  const scenarios = await Promise.all([oneOrSeveral].flat().map(resolved));
  for (const scenario of scenarios) await fault(scenario.fault, 'on');
  try {
    await diagnosed(...scenarios);
    await during();
  } finally {
    for (const scenario of scenarios) await fault(scenario.fault, 'off');
  }
  await healthy();
  const broken = scenarios.flatMap(({ subjects, alsoBlamed = [] }) => [...subjects, ...alsoBlamed]);
  assert.deepEqual(
    (await raisedSince(since)).filter(({ subject }) => !broken.includes(subject)),
    [],
    'something healthy was blamed',
  );
}
