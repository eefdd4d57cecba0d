import { pauseAgent, resumeAgent } from '../lifecycle.ts';
import { POD_FAULTS } from './pods.ts';

// Faults that only their node can name, while its agents are short of CPU.

/** For a while after the fault has begun, these agents of its node get only moments to run. */
const starving = (kind, variants) => ({
  ...kind,
  alone: true,
  needs: { nodes: 4, set: { churn: 'none' } },
  stage(world) {
    const fault = kind.stage(world);
    const { clock, random } = world;
    const starve = (pod, until) => {
      if (clock.now >= until) return;
      pauseAgent(pod);
      clock.after(random.between(2000, 3000), () => {
        resumeAgent(world, pod);
        clock.after(random.between(5, 30), () => starve(pod, until));
      });
    };
    const start = () => variants.forEach((variant) => starve(fault.node.agents[variant], clock.now + 4500));
    return { ...fault, start, allowsWarnings: true };
  },
});

export const STARVED_FAULTS = {
  'forwarding-off-with-agents-starved': starving(POD_FAULTS['forwarding-off'], ['host', 'pod']),
  'forwarding-off-with-host-agent-starved': starving(POD_FAULTS['forwarding-off'], ['host']),
  'forwarding-off-with-pod-agent-starved': starving(POD_FAULTS['forwarding-off'], ['pod']),
};
