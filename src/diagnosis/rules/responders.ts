import { groupBy } from '../../util/groups.ts';
import { isTroubled, type Observation } from '../../model/observation.ts';
import type { Rule, Verdict } from '../evidence.ts';
import { failOnTheirOwn, isDown, isEcho, isMesh, targetsPod, wasTurnedAway } from '../select.ts';
import { addressOf, command, measurements, onNode } from '../words.ts';

const isImpostor = ({ reason }: Observation): boolean => reason === 'wrong_peer' || reason === 'malformed';

/** The checks that end in the same agent as `sample`, by whatever way. */
const endsInSameAgent =
  (sample: Observation) =>
  (o: Observation): boolean =>
    o.node === sample.node &&
    (isMesh(o) ? targetsPod(o) === targetsPod(sample) : targetsPod(sample) && o.path.startsWith('service'));

const byAgent = (observations: Observation[]): Observation[][] => groupBy(observations, (o) => `${o.node}|${o.path}`);

/** Somebody else answers. With a stale inventory that is excused before it gets here. */
export const addressConflict: Rule = (evidence, open) =>
  byAgent(open.filter((o) => isEcho(o) && isTroubled(o) && isImpostor(o))).flatMap((failing): Verdict[] => {
    const sample = failing[0];
    if (
      !sample?.node ||
      !failOnTheirOwn(
        failing,
        open.filter((o) => !endsInSameAgent(sample)(o)),
      )
    )
      return [];
    return [
      {
        cause: 'address_conflict',
        subject: sample.node,
        subjectKind: 'node',
        severity: 'critical',
        explains: endsInSameAgent(sample),
        summary: `Something else answers on ${sample.address}, the address of ${targetsPod(sample) ? 'the pod agent on ' : ''}${sample.node}: it is in use twice, or routed to the wrong place.`,
        evidence: measurements(failing),
        next: [
          command`kubectl get pods -A -o wide | grep -wF ${sample.address}`,
          onNode(evidence.inventory.node, command`ip route get ${sample.address}; ip neighbour show`, 'where it leads'),
        ],
      },
    ];
  });

export const agentUnresponsive: Rule = ({ settings }, open) =>
  byAgent(open.filter((o) => isEcho(o) && o.protocol === 'tcp' && isDown(o) && wasTurnedAway(o))).flatMap(
    (failing): Verdict[] => {
      const sample = failing[0];
      if (!sample?.node) return [];
      const variant = targetsPod(sample) ? 'pod' : 'host';
      const selector = `app.kubernetes.io/name=pathprobe,app.kubernetes.io/component=${variant}`;
      return [
        {
          cause: 'agent_unresponsive',
          subject: sample.node,
          subjectKind: 'node',
          severity: 'warning',
          explains: endsInSameAgent(sample),
          summary: `The kernel at ${addressOf(sample)} answers and pathprobe's ${variant} agent on ${sample.node} does not: it is stopped, starved or crashing.`,
          evidence: measurements(failing),
          next: [
            command`kubectl -n ${settings.namespace} describe pods -l ${selector} --field-selector spec.nodeName=${sample.node}`,
          ],
        },
      ];
    },
  );
