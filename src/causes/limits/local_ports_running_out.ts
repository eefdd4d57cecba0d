import type { Cause } from '../../engine/explain/cause.ts';
import { command, onHost } from '../../engine/explain/commands.ts';
import { restrict } from '../../engine/explain/restricted.ts';
import { figure, lately, warningOf } from './warning.ts';

export default {
  name: 'local_ports_running_out',
  layer: 'node',
  ...warningOf(['local_ports'], ([ports], node) => ({
    // The agent's own probes go to the cluster's own servers and to the user's targets, so those are out of reach.
    severity: ports.refused ? 'critical' : 'warning',
    summary: `Connections from ${node} to one destination hold ${figure(ports, 'local ports')}. ${
      ports.refused ? 'None is left, so new connections fail.' : 'When none is left, new connections to it fail.'
    }`,
    evidence: [
      // Who talks to whom is not for every caller.
      restrict(`The destination is ${ports.of}`),
      ...(ports.refused ? [`The kernel had no port for ${lately(ports.refused, 'probe')}`] : []),
    ],
    next: [
      { ...onHost(node, `${command`ss -Htanp dst ${ports.of}`} | head -n 20`, 'who holds them'), restricted: true },
      onHost(
        node,
        'sysctl net.ipv4.ip_local_port_range net.ipv4.tcp_tw_reuse',
        'widen the range, or reuse ports in TIME-WAIT',
      ),
    ],
  })),
} satisfies Cause;
