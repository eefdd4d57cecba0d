import { onNode, WHOLE_CLUSTER, type Cause } from '../../../engine/explain/cause.ts';
import { command, local } from '../../../engine/explain/commands.ts';
import { retest } from '../../../engine/explain/retest.ts';
import { contrast } from '../../../engine/explain/words.ts';
import { isAt } from '../../../engine/fault.ts';
import { FAILURE } from '../../../engine/localise/failure-kinds.ts';
import { dnsLogs, replaceReplica, unprovenReplicas } from './replicas.ts';
import { explainSearchDomain, isAboutSearchDomain } from './search-domain.ts';

export default {
  name: 'dns_wrong_answer',
  layer: 'dns',
  breaks: 'dns',
  traceSymptoms: ['name', 'answer'],
  furtherTopic: 'dns_search',
  restedOn: ({ path }, summary) => path === (isAboutSearchDomain(summary) ? 'dns_search' : 'dns'),
  explain(fault, evidence) {
    if (fault.topic) return explainSearchDomain(fault, evidence);
    if (fault.failureKinds !== FAILURE.wrongAnswer && !isAt(fault, 'dns_name')) return undefined;
    const { name, other } = fault.component;
    const { dnsNamespace } = evidence.settings;
    const [check] = fault.failing;
    // Where the Service is not called kube-dns, the ConfigMap has the Service's name.
    const configMap = evidence.inventory.dns.service?.name.replace(/^kube-dns$/, 'coredns') ?? 'coredns';
    const common = {
      evidence: contrast(fault, evidence, ({ path, variant }) => path === 'dns_endpoint' && variant === check.variant),
      next: [retest(check, evidence), local(command`kubectl -n ${dnsNamespace} get configmap ${configMap} -o yaml`)],
    };
    if (isAt(fault, 'dns_name')) {
      const summary = `${check.params?.name} does not resolve, though the cluster's own names do: its record or the upstream resolver is at fault.`;
      return { ...common, ...WHOLE_CLUSTER, summary };
    }
    if (isAt(fault, 'dns_replica')) {
      return {
        ...common,
        subject: name,
        subjectKind: 'pod',
        node: other || undefined,
        summary: `DNS replica ${name}${other ? ` on ${other}` : ''} is Ready but gives wrong answers, so its share of all lookups fails.`,
        awaits: unprovenReplicas(fault, evidence),
        next: [dnsLogs(fault, evidence), retest(check, evidence), replaceReplica(name, evidence)],
      };
    }
    if (isAt(fault, 'proxy', 'dns_cache')) {
      const summary = `On ${name}, ${check.address} gives a wrong answer while the replicas give the right one: a cache or another server answers in their place.`;
      return { ...common, ...onNode(name), summary };
    }
    const summary =
      'Cluster DNS gives a wrong answer for the kubernetes Service: its configuration or the cluster domain is wrong.';
    return { ...common, ...WHOLE_CLUSTER, summary };
  },
} satisfies Cause;
