import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadDebugImage, runCommands, RUNS_COMMANDS } from './commands.ts';
import { clusterVerdict, curlOn, eventually, fault, getJson, NODES } from './lab.ts';
import { saveRecordings } from './recordings.ts';
import { noteTime, secondsToName, stage } from './timing.ts';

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
    findings.filter(({ detected }) => detected >= since).map((finding) => ({ ...finding, by: node })),
  );
}

const namesOf = (expected) =>
  expected.flatMap(({ cause, subjects }) => subjects.map((subject) => `${cause} ${subject}`));

function assertNamed(findings, expected) {
  assert.deepEqual(
    named(findings),
    namesOf(expected),
    `expected ${namesOf(expected).join('; ')}, and at ${new Date().toISOString()} found ${JSON.stringify(findings, null, 2)}`,
  );
}

/** The verdict has only commands that cp1 has built. This adds those of the node that it refers the operator to. */
async function withWitnessCommands(finding) {
  const [, witness] = /^kubectl pathprobe status (\S+) .*# the commands that/.exec(finding.next.at(-1)) ?? [];
  if (!witness) return finding;
  // A fault of the node's IPv4 can take its loopback too.
  const overIpv6 = () =>
    curlOn(witness, `http://[fd00:240::1${NODES.indexOf(witness) + 1}]:9473/v1/report`).then(JSON.parse);
  const report = await getJson(witness, '/v1/report').catch(overIpv6);
  const theirs = report.findings.filter(({ cause }) => cause === finding.cause);
  const same = theirs.find(({ subject }) => subject === finding.subject) ?? theirs[0];
  return { ...finding, next: [...finding.next, ...(same?.next ?? [])] };
}

/** Waits until the cluster's verdict is these findings, in this order, and nothing else. */
export function diagnosed(...expected) {
  return eventually(
    async () => {
      const verdict = await clusterVerdict();
      assertNamed(verdict.findings, expected);
      const findings = await Promise.all(verdict.findings.map(withWitnessCommands));
      for (const { cause, severity = 'critical', subjectKind, says = /./, evidence } of expected) {
        const finding = findings.find((one) => one.cause === cause);
        const text = JSON.stringify(finding);
        assert.equal(finding.severity, severity, `not ${severity}: ${text}`);
        assert.match(text, says);
        if (subjectKind) assert.equal(finding.subjectKind, subjectKind);
        if (evidence)
          assert.ok(
            finding.evidence.some((line) => evidence.test(line)),
            `no evidence matches ${evidence}: ${text}`,
          );
      }
      return findings;
    },
    1000 * Math.max(180, ...expected.map(({ withinS = 0 }) => 1.5 * withinS)),
  );
}

/** Requires that the cluster's verdict is these findings, and nothing else, at every poll for a while. */
export async function stays(ms, ...expected) {
  for (const end = performance.now() + ms; performance.now() < end; await sleep(700)) {
    assertNamed((await clusterVerdict()).findings, expected);
  }
}

/** The findings that a scenario must give. A pod's name is known only in the running lab. */
export const expectedOf = async (scenario) => [
  { ...scenario, subjects: await scenario.subjects() },
  ...(scenario.also ?? []),
];

/**
 * Breaks the lab in one way or several at once, holds the diagnosis to them, runs `during` with the time of the
 * break, and mends it. In the matrix it also runs the findings' read-only commands.
 */
export async function replay(oneOrSeveral, during = () => sleep(1000)) {
  const scenarios = [oneOrSeveral].flat();
  if (RUNS_COMMANDS) await loadDebugImage();
  await healthy();
  // A wrong diagnosis is worth a recording too.
  await breakAndMend(scenarios, during).finally(() => saveRecordings(scenarios.map(({ fault }) => fault).join('+')));
}

async function breakAndMend(scenarios, during) {
  const since = new Date().toISOString();
  const expected = (await Promise.all(scenarios.map(expectedOf))).flat();
  const staged = [];
  try {
    let brokenAt;
    for (const scenario of scenarios) {
      brokenAt = await stage(scenario.fault);
      staged.push(scenario.fault);
    }
    const findings = await diagnosed(...expected);
    if (scenarios.length === 1) noteTime(scenarios[0], secondsToName(findings, brokenAt));
    await stays(Math.max(...scenarios.map(({ staysMs = 0 }) => staysMs)), ...expected);
    if (RUNS_COMMANDS) await runCommands(await diagnosed(...expected), staged);
    await during(brokenAt);
  } finally {
    for (const name of staged) await fault(name, 'off');
  }
  await healthy();
  const broken = expected.flatMap(({ subjects, alsoBlamed = [] }) => [...subjects, ...alsoBlamed]);
  const blamed = (await raisedSince(since)).filter(({ subject }) => !broken.includes(subject));
  assert.deepEqual(blamed, [], 'something healthy was blamed');
}
