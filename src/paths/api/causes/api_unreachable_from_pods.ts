import { onNode, WHOLE_CLUSTER, type Cause } from '../../../engine/explain/cause.ts';
import { ALL_POLICIES } from '../../../engine/explain/commands.ts';
import { showFirewall, showMasquerading } from '../../../engine/explain/firewall-rules.ts';
import { contrast } from '../../../engine/explain/words.ts';
import { isAt, isLimitedTo } from '../../../engine/fault.ts';
import { distinct } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import { apiCheckFrom, isApiServer, reachApi } from '../observations.ts';
import { awaitsPeers, PEERS_TRY_MS } from './unplaced.ts';

export default {
  name: 'api_unreachable_from_pods',
  layer: 'pod network',
  breaks: 'api',
  traceSymptoms: ['api_from_pod'],
  claim: 'its pods cannot reach the API servers',
  // The API servers' nodes then often fail to reach its pods.
  accountsFor: ['link_broken'],
  explain(fault, evidence) {
    const isOneNode = isAt(fault, 'api_access', 'api_server_access');
    if (!isOneNode && !isAt(fault, 'api_server', 'all_api_servers')) return undefined;
    if (!isLimitedTo(fault, 'fromPod', 'nearPod')) return undefined;
    const node = isOneNode ? fault.component.name : evidence.inventory.node;
    const servers = distinct(fault.failing.filter(isApiServer).map(({ target }) => target)).sort();
    const api = servers.length > 0 ? `the API (${listOf(servers)})` : 'the API';
    const check = apiCheckFrom(node, 'pod', fault, evidence);
    const mayBeOneNode = !isOneNode && awaitsPeers(fault, evidence);
    const namesNode = isOneNode || mayBeOneNode;
    return {
      ...(namesNode ? onNode(node) : WHOLE_CLUSTER),
      ...(mayBeOneNode && { mayBeShared: true, holdMs: PEERS_TRY_MS }),
      summary: namesNode
        ? `Pods on ${node} cannot reach ${api}, though the node itself can.`
        : `Pods on every node cannot reach ${api}, though the nodes themselves can.`,
      evidence: contrast(fault, evidence, ({ variant, target }) => variant === 'host' && servers.includes(target)),
      next: [
        reachApi(check),
        // What a pod sends to its own node is not forwarded.
        showFirewall(node, check, check.node === node && servers.length === 1 ? 'input' : 'forward'),
        showMasquerading(node, check, 'missing masquerading'),
        ALL_POLICIES,
      ],
    };
  },
} satisfies Cause;
