import { hasFewProbers } from '../../engine/plan/duty.ts';
import { agentOn, isChosenVariant, type PlanInput } from '../../engine/plan/input.ts';
import {
  blindSpot,
  BY_PROBERS,
  byOtherAgent,
  noPeer,
  noTarget,
  notNeeded,
  SINGLE_LOOK,
  type NoChecks,
} from '../../engine/plan/no-checks.ts';
import { knownBackends, MOST_NODES_WITH_OWN_SERVICE, type ServiceInfo } from '../../model/service.ts';
import type { Variant } from '../../model/terms.ts';

const NONE_NAMED = notNeeded('The setting services names no Service.');

const namesNoService = ({ settings, inventory }: PlanInput): boolean =>
  settings.services.length === 0 && inventory.services.length === 0;

export function whyNoOwnServiceCheck(input: PlanInput, from: Variant): NoChecks {
  const { settings, inventory, agents, resident } = input;
  if (!settings.ownService) return blindSpot('disabled', 'It is switched off by the setting ownService.');
  if (inventory.ownServiceIgnored)
    return blindSpot(
      'large_cluster',
      `The proxies ignore pathprobe's own Service, which above ${MOST_NODES_WITH_OWN_SERVICE} nodes would cost them too much. ` +
        'service_vip and dns still test each proxy, but not the way from a pod back to itself.',
    );
  if (!inventory.ownService) return noTarget(input, "Service of pathprobe's own");
  if (settings.variant !== from) return byOtherAgent(input);
  if (from === 'pod' && !resident) return SINGLE_LOOK;
  if (agentOn(agents, inventory.node, 'pod')?.ready === false)
    return { status: 'pending', why: "This node's pod agent is not Ready yet." };
  return noTarget(input, "pod agent behind pathprobe's own Service");
}

const isLeftToProbers = (input: PlanInput, hasTarget: (service: ServiceInfo) => boolean): boolean =>
  hasFewProbers(input) && input.inventory.services.some(hasTarget);

export const whyNoServiceCheck = (input: PlanInput): NoChecks =>
  isLeftToProbers(input, ({ clusterIps }) => clusterIps.length > 0) ? BY_PROBERS : whyNoOwnServiceCheck(input, 'host');

export function whyNoBackendCheck(input: PlanInput): NoChecks {
  if (namesNoService(input)) return NONE_NAMED;
  if (isLeftToProbers(input, (service) => knownBackends(service).length > 0)) return BY_PROBERS;
  return noTarget(input, 'ready backend of the Services in the setting services');
}

export function whyNoNodePortCheck(input: PlanInput): NoChecks {
  const { services } = input.inventory;
  if (namesNoService(input)) return NONE_NAMED;
  if (services.length === 0) return noTarget(input, 'NodePort of the Services in the setting services');
  if (!services.some(({ nodePort }) => nodePort))
    return notNeeded('No Service in the setting services has a NodePort.');
  if (!isChosenVariant(input, 'host')) return byOtherAgent(input);
  return hasFewProbers(input) ? BY_PROBERS : noPeer(input, 'NodePort that must answer');
}
