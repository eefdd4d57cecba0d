import * as v from 'valibot';
import { platformSchema } from './platform.ts';
import { amount, list, maybe, or, word } from './schema-parts.ts';

const MOST = { routes: 600, interfaces: 50, ports: 8 };

const byFamily = or(v.object({ ipv4: maybe(v.boolean()), ipv6: maybe(v.boolean()) }), {});

export const factsSchema = v.object({
  forwarding: byFamily,
  bridgeNetfilter: byFamily,
  conntrack: maybe(v.object({ count: amount, max: amount })),
  interfaces: or(
    list(
      v.object({
        name: word,
        mtu: maybe(amount),
        tunnel: maybe(word),
        recent: maybe(v.object({ seconds: amount, sent: amount, received: amount, errors: amount, dropped: amount })),
      }),
      MOST.interfaces,
    ),
    [],
  ),
  routes: or(
    list(
      v.object({
        address: word,
        prefix: maybe(word),
        interface: maybe(word),
        gateway: maybe(word),
        neighbourFailed: maybe(v.boolean()),
      }),
      MOST.routes,
    ),
    [],
  ),
  tunnelPorts: or(list(amount, MOST.ports), []),
  platform: maybe(platformSchema),
});
