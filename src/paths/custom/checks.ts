import { isIP } from 'node:net';
import type { CustomCheck } from '../../config/custom-checks.ts';
import type { CheckSpec } from '../../engine/check.ts';
import type { PlanInput } from '../../engine/plan/input.ts';
import { familyOf } from '../../model/address.ts';
import type { ProbeAddress } from '../../model/check.ts';
import type { CommonProbe } from '../../net/common-probes.ts';
import type { HttpProbe } from './http.ts';

export type CustomProbe = CommonProbe | HttpProbe;

export function customChecks(input: PlanInput): CheckSpec<CustomProbe>[] {
  const { settings, families, icmpFamilies, resident } = input;
  return settings.custom
    .filter(({ variant }) => !variant || variant === settings.variant)
    .flatMap((custom) => {
      const target = targetOf(custom, input);
      if (!target) return [];
      const family = isIP(target.address) ? familyOf(target.address) : (custom.family ?? families[0] ?? 'ipv4');
      if (custom.type === 'icmp' && !icmpFamilies.includes(family)) return [];
      return {
        ...target,
        family,
        target: custom.name,
        role: 'user',
        mustFail: custom.mustFail,
        timeoutMs: custom.timeout,
        intervalMs: custom.interval ?? settings.interval,
        // A one-shot run ignores cron and probes at once.
        cron: resident ? custom.cron : undefined,
      };
    });
}

function targetOf(custom: CustomCheck, { inventory }: PlanInput): (ProbeAddress & { probe: CustomProbe }) | undefined {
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
