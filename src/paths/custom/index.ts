// The user's own checks.
import { down, FAMILY } from '../../engine/localise/modes.ts';
import type { Path } from '../../engine/path.ts';
import { directlyTo } from '../../engine/plan/policy.ts';
import { component } from '../../engine/route/components.ts';
import { sureHop, traitsOf } from '../../engine/route/network-route.ts';
import { unknownBackend } from '../../engine/route/route.ts';
import { probeCommon } from '../../net/common-probes.ts';
import { PROBERS_TARGET, USER_TARGET } from './budget.ts';
import { customChecks, customVisits, type CustomProbe } from './checks.ts';
import { EGRESS_FAILURES } from './egress.ts';
import { probeHttp } from './http.ts';
import { unselectableLines, whyNoCustomCheck } from './nodes.ts';
import { retestCustom } from './retest.ts';
import checkFailing from './causes/custom_check_failing.ts';
import egressBroken from './causes/pod_egress_broken.ts';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** The way from a node's pods to the one custom check in `other`. */
    egress: true;
  }
}

export const CUSTOM: Path<CustomProbe> = {
  name: 'custom',
  wireId: 11,
  meaning: 'your own checks',
  question: 'Do your own checks pass?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns', 'user-targets'], panel: undefined },
  group: 'Checks',
  secondary: false,
  userDefined: true,
  plan: customChecks,
  visits: customVisits,
  whyNoChecks: whyNoCustomCheck,
  notChecked: unselectableLines,
  probe: (to, params, context) =>
    params.kind === 'http' ? probeHttp(to, params, context) : probeCommon(to, params, context),
  budget: [{ pool: PROBERS_TARGET, ofProber: true }, { pool: USER_TARGET }],
  countsOnce: 'always',
  timeouts: 'final',
  skipsPodNetwork: true,
  exportsChecks: true,
  destination: directlyTo('pod', 'address'),
  // The target could be anywhere: on this node, in the cluster or outside it.
  route(check, topology) {
    const { flow, route } = unknownBackend(check, 'host', 0, topology);
    const parts = [component('user_target', check.target)];
    if (check.variant === 'pod') parts.push(component('egress', check.source, check.target));
    return [...route, ...parts.map((part) => sureHop(part, traitsOf(flow)))];
  },
  faults: { egress: [down(10.5, { causes: EGRESS_FAILURES, scopes: FAMILY })] },
  comparedWith: ({ target }) => ({ kind: `custom ${target}` }),
  retest: retestCustom,
  toPeers: {
    // They show whether one node's pods alone fail to get out.
    priority: ({ variant }) => (variant === 'pod' ? 2 : undefined),
    targets: ({ own }) => own.filter(({ path }) => path === CUSTOM.name),
  },
  causes: [checkFailing, egressBroken],
};
