import { loadSettings } from '../../support/settings.ts';
import type { Check } from '../../../src/engine/check.ts';
import { NO_FURTHER_CHECKS } from '../../../src/engine/plan/input.ts';
import { makePlan } from '../../../src/engine/plan/plan.ts';
import type { Inventory } from '../../../src/model/inventory.ts';
import type { RealAgent } from './agents.ts';
import { REGISTRY } from '../../../src/registry.ts';

/** The checks of shared targets that follow from a running agent's inventory; with `node`, those of that node's agent. */
export async function plannedChecks(agent: RealAgent, node = agent.node): Promise<Check[]> {
  const inventory = { ...((await agent.json('/v1/inventory')).message.inventory as Inventory), node };
  const settings = { ...loadSettings([], {}), variant: agent.variant };
  return makePlan(
    {
      settings,
      inventory,
      agents: [],
      further: NO_FURTHER_CHECKS,
      hairpinApplies: false,
      families: ['ipv4'],
      icmpFamilies: [],
      resident: true,
    },
    REGISTRY,
  ).checks;
}
