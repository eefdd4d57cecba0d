// What NetworkPolicies say of a flow that may have gone several ways. Either verdict is given only if it is certain.
import type { FlowNames } from '../../model/flow-names.ts';
import { groupBy } from '../../util/groups.ts';
import { fullName } from '../objects/fields.ts';
import { denialOf, isSurelyAllowed, policiesSelecting, type Denial, type PolicyFlow } from '../policy-flow.ts';

const MOST_POLICIES = 8;

type Verdict = Omit<NonNullable<FlowNames['policy']>, 'hasOtherKinds'>;

/** The flow to one server. */
export interface PolicyLeg extends PolicyFlow {
  /** The server's policies may see an address of the sending node in place of the client's. */
  mayBeMasqueraded: boolean;
  /** Policies may apply that were not read, or that cannot be matched to a pod. */
  isOpen: boolean;
}

const masqueraded = (leg: PolicyLeg): PolicyFlow => ({ ...leg, from: { address: undefined, pod: 'outside' } });

function certainDenial(leg: PolicyLeg): Denial {
  const { egress = [], ingress = [] } = denialOf(leg) ?? {};
  return { egress, ingress: leg.mayBeMasqueraded && !denialOf(masqueraded(leg)) ? [] : ingress };
}

const isAllowed = (leg: PolicyLeg): boolean =>
  !leg.isOpen && isSurelyAllowed(leg) && (!leg.mayBeMasqueraded || isSurelyAllowed(masqueraded(leg)));

function named(legs: PolicyLeg[], direction: keyof Denial): Verdict['egress'] {
  const all = legs.flatMap((leg) => {
    const end = direction === 'egress' ? leg.from : leg.to;
    if (typeof end.pod !== 'object') return [];
    const { namespace } = end.pod;
    return policiesSelecting(end, direction).map(({ name, changedAt }) => ({
      name: fullName({ namespace, name }),
      changedAt,
    }));
  });
  return groupBy(all, ({ name }) => name)
    .map(([first]) => first)
    .sort((a, b) => b.changedAt - a.changedAt)
    .slice(0, MOST_POLICIES);
}

export function verdictOn(legs: PolicyLeg[]): Verdict | undefined {
  const denying = (direction: keyof Denial): Verdict['egress'] =>
    named(
      legs.filter((leg) => certainDenial(leg)[direction].length > 0),
      direction,
    );
  const [egress, ingress] = [denying('egress'), denying('ingress')];
  if (egress.length + ingress.length > 0) return { verdict: 'denied', egress, ingress };
  if (legs.length === 0 || !legs.every(isAllowed)) return undefined;
  return { verdict: 'allowed', egress: named(legs, 'egress'), ingress: named(legs, 'ingress') };
}
