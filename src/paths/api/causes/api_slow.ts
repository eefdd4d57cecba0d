import { onNode, type Cause } from '../../../engine/explain/cause.ts';
import { command, fromSource, local } from '../../../engine/explain/commands.ts';
import { howSlow } from '../../../engine/explain/slow-words.ts';
import { isAt, isLimitedTo } from '../../../engine/fault.ts';
import { apiCheckFrom, readyzUrl } from '../observations.ts';
import { isAtApiServers, readyz, serverLogs, whichServers } from './servers.ts';

export default {
  name: 'api_slow',
  layer: 'api',
  breaks: 'api',
  traceSymptoms: ['api_answer'],
  topic: 'slowness',
  explain(fault, evidence) {
    if (!isAtApiServers(fault) && !isAt(fault, 'api_access')) return undefined;
    const { name } = fault.component;
    const { who, ...place } = isAt(fault, 'api_access')
      ? { ...onNode(name), who: `The API, from ${name} alone,` }
      : whichServers(fault, evidence);
    const check = isAt(fault, 'api_access') ? apiCheckFrom(name, 'host', fault, evidence) : fault.failing[0];
    const times = 'connect %{time_connect} s, TLS %{time_appconnect} s, all %{time_total} s\\n';
    return {
      ...place,
      severity: 'warning',
      summary: `${who} is slow: ${howSlow(fault, 'probes')}.`,
      evidence: isLimitedTo(fault, 'request')
        ? ['Connects are as fast as ever, so the time goes in the server or in etcd']
        : [],
      next: [
        fromSource(check, command`curl -ksS -m 10 -o /dev/null -w ${times} ${readyzUrl(check)}`),
        local(`time ${readyz(check).line}`),
        ...serverLogs(check, evidence),
      ],
    };
  },
} satisfies Cause;
