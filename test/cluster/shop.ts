// The shop of test/lab/shop, and what its teams see.
import { join } from 'node:path';
import { expect } from 'vitest';
import { runCommands, RUNS_COMMANDS } from './commands.ts';
import { pluginWith } from './gates.ts';
import { clusterVerdict, eventually, fault, inLab, kubectl, ROOT, run } from './lab.ts';
import { named } from './replay.ts';
import { noteTime, secondsToName, stage } from './timing.ts';

export const shop = (...args) => run(join(ROOT, 'test/lab/shop'), args);

/** What `shop up` has watched. */
export const WATCHED = ['blog/service/posts', 'shop/httproute/api', 'shop/ingress/storefront', 'shop/service/checkout'];

export const applications = async () =>
  Object.fromEntries(((await clusterVerdict()).applications ?? []).map((one) => [one.subject, one]));

/** Every hop of these is checked, and works. */
export const allPass = (subjects, timeoutMs = undefined) =>
  eventually(async () => {
    const all = await applications();
    const stateOf = (subject) => [subject, all[subject]?.status, ...(all[subject]?.notChecked ?? [])].join(' ');
    expect(subjects.map(stateOf)).toEqual(subjects.map((subject) => `${subject} passing`));
  }, timeoutMs);

export const namesOf = ({ cause, subjects }) => subjects.map((subject) => `${cause} ${subject}`);

/** Returns the time of the break. Where it comes during the staging, that is taken as the staging's start. */
export async function breakShop({ fault, env }) {
  const startedAt = Date.now();
  const stagedAt = await stage(fault, env);
  return fault === 'shop-name-servfail' ? startedAt : stagedAt;
}

export const mendShop = (scenario) => fault(scenario.fault, 'off', scenario.env);

/** Holds the findings about a scenario's subjects to its cause, its words and its time. */
export async function expectNamed(scenario, brokenAt) {
  const { subjects, severity, says, withinS } = scenario;
  const findings = await eventually(
    async () => {
      const own = (await clusterVerdict()).findings.filter(({ subject }) => subjects.includes(subject));
      expect(named(own).sort(), JSON.stringify(own)).toEqual(namesOf(scenario));
      return own;
    },
    brokenAt + 2000 * withinS - Date.now(),
  );
  const seconds = Math.max(...findings.map((finding) => secondsToName([finding], brokenAt)));
  noteTime(scenario, seconds);
  for (const finding of findings) {
    console.log(finding.summary);
    expect.soft(finding.summary, finding.evidence.join('\n')).toMatch(says);
    expect.soft(finding.severity, finding.summary).toBe(severity);
  }
  expect.soft(seconds).toBeGreaterThan(0);
  expect.soft(seconds).toBeLessThanOrEqual(withinS);
  // Those of the workloads' own traffic need the debug image, and workloads.long.ts runs them.
  if (RUNS_COMMANDS && scenario.cause !== 'policy_blocks_traffic') await runCommands(findings);
}

const KINDS = { service: 'Service', ingress: 'Ingress', httproute: 'HTTPRoute' };

/** As `Warning IngressFailing: its message`. They are asked for by uid, as `kubectl describe` does. */
export async function eventsOn(subject) {
  const [namespace, kind, name] = subject.split('/');
  const uid = await kubectl('-n', namespace, 'get', kind, name, '-o', 'jsonpath={.metadata.uid}');
  const selector = `involvedObject.kind=${KINDS[kind]},involvedObject.uid=${uid},source=pathprobe`;
  const { items } = JSON.parse(
    await kubectl('-n', namespace, 'get', 'events', '--field-selector', selector, '-o=json'),
  );
  return items.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
}

export const reasonOf = (cause) => cause.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());

export const expectEvent = (subject, pattern) =>
  eventually(async () => expect(await eventsOn(subject)).toContainEqual(expect.stringMatching(pattern)), 60_000);

/** Returns `kubectl pathprobe` for a user who has the two shipped roles, the second in the namespace shop, and no other. */
export async function teamMember() {
  const kubeconfig = '/run/lab/kubeconfig-member';
  const member = '--serviceaccount=shop:member';
  await kubectl('-n', 'shop', 'create', 'serviceaccount', 'member');
  await kubectl('-n', 'pathprobe', 'create', 'rolebinding', 'member', '--role=pathprobe-view', member);
  await kubectl('-n', 'shop', 'create', 'rolebinding', 'member', '--clusterrole=pathprobe-trace', member);
  const token = (await kubectl('-n', 'shop', 'create', 'token', 'member')).trim();
  await inLab('cp', '/run/lab/kubeconfig', kubeconfig);
  await kubectl('--kubeconfig', kubeconfig, 'config', 'set-credentials', 'admin', `--token=${token}`);
  return (...args) => pluginWith(kubeconfig, ...args);
}
