import { Clock, withClock } from './clock.ts';
import { startControlPlane } from './control-plane.ts';
import {
  blamesHealthyNode,
  clusterVerdict,
  describeFinding,
  exceededBudgets,
  gaps,
  isAllowed,
  isRight,
  matches,
  wrongFindings,
} from './judge.ts';
import { churnForEver, installAgents, rollOut, scaleDown, startAgents } from './lifecycle.ts';
import { randomFrom } from './random.ts';
import { drawScenario } from './scenario.ts';
import { describeShape } from './shape.ts';
import { Timeline } from './timeline.ts';

const STEP_MS = 1000;
/** At the deadline, a verdict counts if it has been right for this long. */
const LAST_MS = 5000;
const CLEARING_MS = { least: 10_000, most: 35_000 };
const UPGRADE_MS = { eachNode: 16_000, after: 40_000 };
const BUDGET_WINDOW_MS = 120_000;

const distinct = (items) => [...new Set(items)];

/** It begins about when the fault does, so that the two overlap. */
function planChurn({ world, rolled, spare, warmUpMs }, timeline) {
  const { churn } = world.shape;
  if (churn === 'none') return;
  world.clock.after(warmUpMs + world.random.between(-6000, 4000), () => {
    timeline.mark('churn', `${churn} ${spare?.name ?? ''}`);
    if (churn === 'rollout') rollOut(world, rolled);
    else if (churn === 'scale-down') scaleDown(world, spare);
    else churnForEver(world);
  });
}

function measureTraffic(world, problems) {
  for (const counts of Object.values(world.traffic)) for (const name of Object.keys(counts)) counts[name] = 0;
  world.clock.after(BUDGET_WINDOW_MS - 1, () => problems.push(...exceededBudgets(world, BUDGET_WINDOW_MS / 1000)));
}

/** Follows the cluster's verdict until it has been right for long enough, or time is up. */
async function watch(scenario, expected, timeline) {
  const { world, home, watchMs, steadyMs, deadlineMs } = scenario;
  let [rightMs, shown] = [0, ''];
  for (let elapsedMs = STEP_MS; ; elapsedMs += STEP_MS) {
    await world.clock.advance(STEP_MS);
    timeline.nodeMs += STEP_MS * world.nodes.filter(({ off }) => !off).length;
    const verdict = timeline.isQuiet() && !shown ? [] : clusterVerdict(world, home);
    if (!verdict) continue;
    const said = verdict.map(describeFinding).join('; ');
    if (said !== shown) timeline.mark('verdict', said || 'nothing', verdict);
    shown = said;
    rightMs = isRight(scenario, expected, verdict) ? rightMs + STEP_MS : 0;
    if (rightMs >= steadyMs && elapsedMs >= watchMs) return { verdict, steady: true };
    if (elapsedMs >= deadlineMs) return { verdict, steady: rightMs >= Math.max(LAST_MS, steadyMs - LAST_MS) };
  }
}

/** Replaces every agent that can be replaced, while the fault lasts. */
function upgrade(scenario, expected, timeline) {
  const { world } = scenario;
  timeline.mark('upgrade', '');
  rollOut(world, world.nodes);
  const watchMs = world.nodes.length * UPGRADE_MS.eachNode + UPGRADE_MS.after;
  return watch({ ...scenario, watchMs, deadlineMs: watchMs }, expected, timeline);
}

/** Gives the findings that first appear while the old ones clear. */
async function mend(scenario, expected, timeline) {
  const { world, faults } = scenario;
  const before = timeline.raised();
  timeline.mark('mend', '');
  world.faults = [];
  for (const fault of faults) fault.mend?.();
  await world.clock.advance(CLEARING_MS.least);
  for (
    let ms = CLEARING_MS.least;
    ms < (scenario.endsWithinMs ?? CLEARING_MS.most) && !timeline.isQuiet();
    ms += STEP_MS
  )
    await world.clock.advance(STEP_MS);
  const known = [...before, ...expected];
  return timeline
    .raised()
    .slice(before.length)
    .filter((finding) => !isAllowed(scenario, finding) && !known.some((old) => matches(old, finding)));
}

async function play(scenario) {
  const { world, faults, names, home } = scenario;
  const expected = faults.flatMap((fault) => fault.expected);
  const timeline = new Timeline(world);
  const problems = [];
  const overBudget = [];
  const complain = (what, findings) => {
    if (findings.length > 0) problems.push(`${what} ${distinct(findings.map(describeFinding)).join('; ')}`);
  };

  world.log = timeline.log;
  world.faults = faults.filter((fault) => fault.fromStart);
  installAgents(world);
  startControlPlane(world);
  startAgents(world);
  planChurn(scenario, timeline);
  await world.clock.advance(scenario.warmUpMs);

  const faultAt = world.clock.now;
  timeline.mark('fault', `${names.join(' + ')}; the verdict is asked of ${home.name}`);
  world.faults = faults;
  for (const fault of faults) fault.start?.();
  if (world.shape.claimedNodes) measureTraffic(world, overBudget);
  let { verdict, steady } = await watch(scenario, expected, timeline);
  if (steady && scenario.upgrades) ({ verdict, steady } = await upgrade(scenario, expected, timeline));
  if (!steady) problems.push(isRight(scenario, expected, verdict) ? 'not steady' : 'wrong verdict');
  complain('raised', wrongFindings(scenario, expected, timeline));
  complain('left a gap in', gaps(expected, timeline));
  problems.push(...faults.flatMap((fault) => fault.problems?.() ?? []));
  complain(
    'raised for a while',
    timeline.raised().filter((finding) => faults.some((fault) => fault.neverRaises?.(finding))),
  );
  if (steady && (scenario.mends || scenario.endsWithinMs)) {
    complain('after the fix, raised', await mend(scenario, expected, timeline));
    if (scenario.endsWithinMs && !timeline.isQuiet()) problems.push('a finding outlasted the fix');
  }

  const raised = timeline.raised();
  const isExpected = (finding) => expected.some((wanted) => matches(wanted, finding));
  // Some findings exist only in the merged verdict.
  const own = raised.find((finding) => finding.at >= faultAt && isExpected(finding));
  const merged = timeline.entries.find(({ findings }) => findings?.some(isExpected));
  const first = own && !(merged?.at < own.at) ? own : merged;
  if (first && first.at - faultAt > scenario.withinMs)
    problems.push(`named only after ${Math.round((first.at - faultAt) / 1000)} s`);
  return {
    names,
    shape: describeShape(world.shape),
    expected: expected.map(describeFinding),
    got: verdict.map(describeFinding),
    right: problems.length === 0,
    problems,
    overBudget,
    blamed: distinct(
      raised.filter((finding) => blamesHealthyNode(timeline.nodes, expected, finding)).map(describeFinding),
    ),
    criticals: raised.filter(({ severity }) => severity === 'critical').length,
    seconds: first && (first.at - faultAt) / 1000,
    probes: world.probes,
    nodeDays: timeline.nodeMs / 86_400_000,
    timeline: timeline.entries.map((entry) => ({ ...entry, at: (entry.at - faultAt) / 1000 })),
  };
}

/** An id is `SEED:GROUP:NUMBER`, and decides everything that happens in the trial. */
export async function runTrial(id) {
  const [, group, number] = id.split(':');
  const clock = new Clock();
  const scenario = drawScenario(group, Number(number), randomFrom(id), clock);
  return { id, group, ...(await withClock(clock, randomFrom(`agents ${id}`), () => play(scenario))) };
}
