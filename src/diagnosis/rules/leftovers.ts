import { distinct, groupBy, groupsOf } from '../../util/groups.ts';
import { isTroubled } from '../../model/observation.ts';
import { listOf } from '../../util/text.ts';
import { ownNode } from '../blame.ts';
import { PARTIAL_HOLD_MS, type Rule, type Verdict } from '../evidence.ts';
import { failOnTheirOwn, isDown, isEcho, isMesh, wasLost } from '../select.ts';
import { isLossy, tally } from '../statistics.ts';
import { command, measurements, onNode, podsOn } from '../words.ts';

/** Long enough for any other rule to have made up its mind, and for a 10 s pause to end. */
const UNEXPLAINED_HOLD_MS = { outright: 11_000, partial: 40_000 };

/** While a peer is just going silent, what fails above the network may only be its symptom. */
export const networkInDoubt: Rule = (_evidence, open) =>
  open.some((o) => isEcho(o) && o.state === 'suspect' && o.streak > 1 && wasLost(o))
    ? [{ explains: (o) => !isMesh(o) && wasLost(o) }]
    : [];

/** The user's own checks, and the Services that the user named. */
export const userChecks: Rule = ({ inventory, settings }, open) => {
  const checks = open.filter(
    (o) => (o.path === 'custom' || o.path === 'service') && o.role === 'user' && isTroubled(o),
  );
  return [...groupsOf(checks, ({ target }) => target)]
    .filter(([, own]) => failOnTheirOwn(own, open))
    .map(([name, failing]): Verdict => {
      const sample = failing.find(isDown) ?? failing[0];
      const [namespace = '', service = ''] = name.split(/[/:]/);
      const how = isDown(sample) ? 'fails' : 'fails now and then';
      return {
        cause: 'custom_check_failing',
        subject: name,
        subjectKind: 'check',
        explains: (o) => failing.includes(o),
        severity: settings.custom.find((custom) => custom.name === name)?.severity ?? 'critical',
        holdMs: isDown(sample) ? undefined : PARTIAL_HOLD_MS,
        summary:
          sample.reason === 'unexpected_success'
            ? `Check ${name} reaches ${sample.address} from ${inventory.node}, which it must not.`
            : `${sample.path === 'service' ? 'Service' : 'Check'} ${name} ${how} from ${inventory.node}: ${sample.message}.`,
        evidence: measurements(failing),
        next: [
          ...(sample.path === 'service'
            ? [command`kubectl -n ${namespace} get endpointslices -l kubernetes.io/service-name=${service}`]
            : []),
          ...(sample.variant === 'pod' ? ['kubectl get networkpolicy -A'] : []),
          onNode(
            inventory.node,
            sample.port ? command`nc -vz -w 2 ${sample.address} ${sample.port}` : command`ping -c 3 ${sample.address}`,
          ),
        ],
      };
    });
};

/** A lasting failure is never left without a finding. */
export const unexplained: Rule = (evidence, open) => {
  const troubled = open.filter((o) => o.matters && isTroubled(o));
  const failing = groupBy(troubled, (o) => `${o.path}|${o.target}`)
    .filter((checks) => checks.some(isDown) || isLossy(tally(checks)))
    .flat();
  if (failing.length === 0) return [];
  const { node, nodes } = evidence.inventory;
  const onlyDeparting = failing.every((o) =>
    nodes.some(({ name, leaving, deleted }) => name === o.node && (leaving || deleted)),
  );
  return [
    {
      cause: 'unexplained',
      ...ownNode(evidence),
      severity: onlyDeparting ? 'warning' : 'critical',
      explains: (o) => failing.includes(o),
      holdMs: failing.some(isDown) ? UNEXPLAINED_HOLD_MS.outright : UNEXPLAINED_HOLD_MS.partial,
      summary: `Probes of ${listOf(distinct(failing.map(({ path }) => path)))} keep failing from ${node}, and no known cause fits.`,
      evidence: measurements(failing),
      next: ['kubectl pathprobe status  # do other nodes see it too?', podsOn(node)],
    },
  ];
};
