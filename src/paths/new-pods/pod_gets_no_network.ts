import type { Cause, Explanation } from '../../engine/explain/cause.ts';
import type { SandboxFailure } from '../../model/cluster-wide.ts';
import { accountOf, lastingFailures, pluginWords } from './failures.ts';

export default {
  name: 'pod_gets_no_network',
  layer: 'pod network',
  breaks: undefined,
  traceSymptoms: ['no_address'],
  explain: () => undefined,
  withoutProbes: (evidence) =>
    lastingFailures(evidence)
      .filter(({ isOwnFault }) => isOwnFault)
      .map(explanation),
} satisfies Cause;

function explanation(failure: SandboxFailure): Explanation {
  const [subject = ''] = failure.pods;
  const [namespace = '', name = ''] = subject.split('/');
  const account = accountOf(failure);
  const proof = failure.contrast
    ? `${failure.contrast} got its network on ${failure.node} meanwhile`
    : 'The error is about something that the pod asks for';
  return {
    ...account,
    subject,
    subjectKind: 'pod',
    severity: 'warning',
    owner: { namespace, object: { kind: 'Pod', name } },
    summary: `Pod ${subject} gets no network, for a reason of its own. ${pluginWords(failure)}`,
    evidence: [...account.evidence, proof],
  };
}
