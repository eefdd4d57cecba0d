import { subjectOf, type Cause } from '../../../engine/explain/cause.ts';
import { command, local, onHost } from '../../../engine/explain/commands.ts';
import { connect } from '../../../engine/explain/retest.ts';
import { contrast, notReadyLines } from '../../../engine/explain/words.ts';
import { goesToNode } from '../../../engine/observations.ts';
import { TUNNEL_HOLD_MS } from './extensions.ts';

export default {
  name: 'kubelet_unreachable',
  layer: 'api',
  breaks: 'own-path',
  traceSymptoms: ['kubelet_port'],
  accountsFor: ['kubelet_not_reporting'],
  explain(fault, evidence) {
    const place = subjectOf(fault, evidence);
    const [{ target: node, protocol, port, failure }] = fault.failing;
    const { namespace } = evidence.settings;
    const self = evidence.inventory.node;
    const isDirect = protocol === 'tcp';
    const kubelet = place.subjectKind === 'cluster' ? 'any kubelet' : `the kubelet on ${node}`;
    let why = 'a firewall blocks its port, or a proxy such as Konnectivity is down';
    if (isDirect)
      why =
        failure?.reason === 'refused'
          ? `nothing listens on port ${port}, or a firewall rejects it`
          : `a firewall drops port ${port}`;
    const agents = command`kubectl -n ${namespace} get pods -o name -l app.kubernetes.io/name=pathprobe --field-selector spec.nodeName=${node}`;
    return {
      ...place,
      outOfReach: place.subjectKind === 'cluster' ? [node, self] : [node],
      holdMs: TUNNEL_HOLD_MS,
      summary: `${isDirect ? `The API server on ${self}` : 'The API server'} cannot reach ${kubelet}, so kubectl logs, exec and port-forward fail there: ${why}.`,
      evidence: [
        ...contrast(
          fault,
          evidence,
          (check) => goesToNode(check) && check.node === node && check.variant === 'host' && node !== self,
        ),
        ...notReadyLines(evidence, node),
      ],
      next: [
        local(command`kubectl -n ${namespace} logs --tail=1 --request-timeout 40s` + ` $(${agents} | head -1)`),
        ...(isDirect ? [connect(fault.failing[0])] : []),
        onHost(node, 'ss -ltnp | grep kubelet', 'is it listening?'),
      ],
    };
  },
} satisfies Cause;
