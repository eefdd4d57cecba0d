import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { familyOf } from '../../model/address.ts';
import type { Check, ProbeTarget } from '../../model/check.ts';
import type { CustomCheck } from '../../config/custom-checks.ts';
import { makeCheck, type PlanInput } from '../../engine/plan/input.ts';

export function customChecks(input: PlanInput): Check[] {
  const { settings, families, icmpFamilies, resident } = input;
  return settings.custom
    .filter(({ variant }) => !variant || variant === settings.variant)
    .flatMap((custom) => {
      const target = targetOf(custom, input);
      if (!target) return [];
      const family = isIP(target.address) ? familyOf(target.address) : (custom.family ?? families[0] ?? 'ipv4');
      if (custom.type === 'icmp' && !icmpFamilies.includes(family)) return [];
      return [
        makeCheck({
          ...target,
          family,
          path: 'custom',
          target: custom.name,
          role: 'user',
          mustFail: custom.mustFail,
          timeoutMs: custom.timeout,
          intervalMs: custom.interval ?? settings.interval,
          // A single look cannot wait for three in the morning.
          cron: resident ? custom.cron : undefined,
        }),
      ];
    });
}

/** Whether two custom checks of one `id` ask the same of their target, so that the results of one hold for the other. */
export function asksTheSame(one: Check, other: Check): boolean {
  const keys = ['probe', 'family', 'mustFail', 'timeoutMs', 'intervalMs', 'cron'] as const;
  return keys.every((key) => isDeepStrictEqual(one[key], other[key]));
}

function targetOf(custom: CustomCheck, { inventory }: PlanInput): Omit<ProbeTarget, 'family'> | undefined {
  switch (custom.type) {
    case 'tcp':
      return { address: custom.host, port: custom.port, protocol: 'tcp', probe: { kind: 'connect' } };
    case 'icmp':
      return { address: custom.host, port: 0, protocol: 'icmp', probe: { kind: 'icmp' } };
    case 'dns': {
      const server = custom.server ?? inventory.dns.nameservers[0];
      return (
        server && {
          ...server,
          protocol: 'udp',
          probe: { kind: 'dns', name: custom.query, type: custom.recordType, expect: custom.expect },
        }
      );
    }
    case 'http': {
      const { method, headers, expectStatus, expectText, caFile } = custom;
      const url = new URL(custom.url);
      const secure = url.protocol === 'https:';
      return {
        address: url.hostname.replace(/^\[|\]$/g, ''),
        port: Number(url.port) || (secure ? 443 : 80),
        protocol: secure ? 'https' : 'http',
        probe: { kind: 'http', url: custom.url, method, headers, expectStatus, expectText, caFile },
      };
    }
  }
}
