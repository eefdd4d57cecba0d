import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { clusterVerdict, eventually, fault, getJson, kubectl, NODES, rolledOut } from './lab.ts';

export const named = (findings) => findings.map(({ cause, subject }) => `${cause} ${subject}`);

export const healthy = (nodes = NODES) => eventually(async () => {
  const verdict = await clusterVerdict();
  assert.deepEqual(named(verdict.findings), []);
  assert.deepEqual(verdict.nodes.map(({ node, status }) => [node, status]), nodes.map((node) => [node, 'ok']));
  assert.ok(verdict.settled, 'not settled');
}, 180_000);

/** Every finding that any node's host agent has raised since `since`, however briefly. */
export async function raisedSince(since, nodes = NODES) {
  const histories = await Promise.all(nodes.map((node) => getJson(node, '/v1/history')));
  return histories.flatMap(({ node, findings }) => findings.filter(({ start }) => start >= since).map((finding) => ({ ...finding, by: node })));
}

/** Takes effect at the next restart. */
export const putSettings = (settings) =>
  kubectl('-n', 'pathprobe', 'patch', 'configmap', 'pathprobe', '-p', JSON.stringify({ data: { 'settings.yaml': JSON.stringify(settings) } }));

export async function restartAgents() {
  await kubectl('-n', 'pathprobe', 'rollout', 'restart', 'daemonset');
  await rolledOut();
}

/** Waits until the cluster's verdict is this scenario's and nothing else. */
export async function diagnosed({ cause, severity = 'critical', says = /./ }, subjects) {
  return eventually(async () => {
    const { findings } = await clusterVerdict();
    assert.deepEqual(named(findings), subjects.map((subject) => `${cause} ${subject}`));
    assert.equal(findings[0].severity, severity);
    assert.match(JSON.stringify(findings[0]), says);
    return findings;
  }, 180_000);
}

/** Breaks the lab, holds the diagnosis to the scenario, runs `during`, and mends it. */
export async function replay(scenario, during = () => sleep(1000), alsoBroken = []) {
  await healthy();
  const since = new Date().toISOString();
  let subjects;
  await fault(scenario.fault, 'on');
  try {
    subjects = await scenario.subjects();
    await diagnosed(scenario, subjects);
    await during();
  } finally {
    await fault(scenario.fault, 'off');
  }
  await healthy();
  const blamed = (await raisedSince(since)).filter(({ subject }) => ![...subjects, ...alsoBroken, scenario.otherSide].includes(subject));
  assert.deepEqual(blamed, [], 'something healthy was blamed');
}
