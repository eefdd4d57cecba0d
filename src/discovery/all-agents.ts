import type { AgentInfo, ApiQuestions, Inventory } from '../model/inventory.ts';
import { VARIANTS } from '../model/terms.ts';
import { agentsInSlices } from './agent-list.ts';
import type { Context } from './context.ts';
import { Mirror } from './mirror.ts';
import { hasEndpoints, readSlice, SERVICE_LABEL, type Slice, sliceRights, slicesIn } from './objects/slice.ts';

/** One way to learn of the other agents. */
export interface AgentView {
  readonly firstAttempt: Promise<void>;
  /** Undefined until there is an answer. */
  read(): { agents: AgentInfo[]; groups?: Inventory['groups'] } | undefined;
  ageMs(): number;
  /** Called after any change, and whenever the agent asks for something else. */
  update?(questions: ApiQuestions): void;
  /** The slow refresh. */
  refresh?(): void;
  resync(): void;
  stop(): void;
}

export const AGENT_SLICES = "the agents' EndpointSlices";

/** For a small cluster: every slice of both variants, on one watch. */
export function watchAllAgents(context: Context): AgentView {
  const { settings } = context;
  const services = VARIANTS.map((variant) => `${settings.name}-${variant}`);
  const mirror = new Mirror(context, {
    what: AGENT_SLICES,
    needs: sliceRights(settings.namespace),
    query: slicesIn(settings.namespace, { labelSelector: `${SERVICE_LABEL} in (${services.join(',')})` }),
    read: readSlice,
    whenEmpty: `Check the Services ${services.join(' and ')} in namespace ${settings.namespace}`,
    counts: hasEndpoints,
  });
  let last: { slices: Slice[]; agents: AgentInfo[] } | undefined;
  return {
    firstAttempt: mirror.firstAttempt,
    read() {
      if (mirror.items && mirror.items !== last?.slices)
        last = { slices: mirror.items, agents: agentsInSlices(mirror.items, settings) };
      return last;
    },
    ageMs: () => mirror.ageMs(),
    resync: () => mirror.resync(),
    stop: () => mirror.stop(),
  };
}
