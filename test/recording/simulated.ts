import { Agent } from '../../src/agent/agent.ts';
import { Recorder } from '../../src/recording/recorder.ts';
import { Clock, withClock } from '../simulation/clock.ts';
import { startControlPlane } from '../simulation/control-plane.ts';
import { installAgents, startAgents } from '../simulation/lifecycle.ts';
import { randomFrom } from '../simulation/random.ts';
import { drawScenario } from '../simulation/scenario.ts';
import { Timeline } from '../simulation/timeline.ts';

/** Runs `play` in a small simulated cluster whose agents keep recordings, 15 s after a fault has begun. */
export async function withFault(kind, play, settings = {}) {
  const { start } = Agent.prototype;
  Agent.prototype.start = function () {
    this.options.recorder = new Recorder();
    start.call(this);
  };
  const scenario = smallScenario(kind);
  const { world, faults } = scenario;
  const timeline = new Timeline(world);
  world.log = timeline.log;
  world.hasMetrics = true;
  world.settings = { ...world.settings, ...settings };
  const mend = () => {
    world.faults = [];
    for (const fault of faults) fault.mend?.();
  };
  try {
    return await withClock(world.clock, randomFrom(kind), async () => {
      installAgents(world);
      startControlPlane(world);
      startAgents(world);
      await world.clock.advance(25_000);
      world.faults = faults;
      for (const fault of faults) fault.start?.();
      await world.clock.advance(15_000);
      return play({ ...scenario, timeline, mend, hosts: world.nodes.map(({ agents }) => agents.host) });
    });
  } finally {
    Agent.prototype.start = start;
  }
}

function smallScenario(kind) {
  for (let seed = 0; ; seed++) {
    const scenario = drawScenario(kind, 0, randomFrom(`${kind} ${seed}`), new Clock());
    const { nodes, churn, dualStack } = scenario.world.shape;
    if (nodes >= 4 && nodes <= 5 && !dualStack && churn === 'none') return scenario;
  }
}

export const documentOf = (pod) => JSON.parse(pod.api.recording());
