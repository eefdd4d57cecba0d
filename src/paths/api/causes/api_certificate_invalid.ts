import { isAtApiServers, whichServers } from './servers.ts';
import { unlessUnplaced } from './unplaced.ts';
import { onNode, type Cause } from '../../../engine/explain/cause.ts';
import { command, fromSource, onHost } from '../../../engine/explain/commands.ts';
import { isAt } from '../../../engine/fault.ts';
import { FAILURE } from '../../../engine/localise/failure-kinds.ts';
import { addressOf } from '../../../engine/explain/words.ts';

export default {
  name: 'api_certificate_invalid',
  layer: 'api',
  breaks: 'api',
  traceSymptoms: ['api_tls'],
  staysPerNode: true,
  explain(fault, evidence) {
    if (fault.failureKinds !== FAILURE.certificate) return undefined;
    const [check] = fault.failing;
    const handshake = command`timeout 10 openssl s_client -connect ${addressOf(check)} </dev/null`;
    const inspect = fromSource(check, `${handshake} | openssl x509 -noout -dates -issuer -ext subjectAltName`);
    if (isAt(fault, 'api_access')) {
      const node = fault.component.name;
      return {
        ...onNode(node),
        summary: `The API servers' certificates do not verify on ${node} alone: its clock is wrong, or something intercepts its TLS.`,
        next: [onHost(node, 'date'), inspect],
      };
    }
    if (!isAtApiServers(fault)) return undefined;
    const { who, ...place } = whichServers(fault, evidence);
    const explanation = {
      ...place,
      summary: `${who} has a certificate that does not verify: it has expired, lacks a name, or comes from another CA.`,
      next: [inspect],
    };
    return unlessUnplaced(explanation, fault, evidence);
  },
} satisfies Cause;
