import type { Evidence, Observed } from '../../engine/evidence.ts';
import { command, fromSource, type Step } from '../../engine/explain/commands.ts';
import { connect, dig, familyFlag } from '../../engine/explain/retest.ts';
import { addressOf } from '../../engine/explain/words.ts';
import type { CustomCheckFacts } from '../../model/diagnosis-settings.ts';
import { listOf } from '../../util/text.ts';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];

export function retestCustom(check: Observed, { settings }: Evidence): Step | undefined {
  const custom = settings.custom.find(({ name }) => name === check.target);
  if (check.protocol === 'icmp') return undefined;
  if (check.protocol === 'tcp') return connect(check, custom?.timeout);
  // Only lookups go over UDP. The check may be known to the node's other agent alone.
  if (check.protocol === 'udp') return dig(check, custom?.query ?? '.', custom?.recordType ?? 'NS');
  return request(check, custom);
}

function request(check: Observed, custom: CustomCheckFacts | undefined): Step {
  const { url = `${check.protocol}://${addressOf(check)}/`, method = 'GET', timeout = 10_000 } = custom ?? {};
  const { leftOut = [], readsBody } = custom ?? {};
  const words = [
    `curl${familyFlag(check)} -sS -m ${Math.ceil(timeout / 1000)}`,
    method === 'HEAD' && '-I',
    method !== 'HEAD' && (readsBody ? '-i' : '-D - -o /dev/null'),
    method !== 'HEAD' && method !== 'GET' && command`-X ${method}`,
    command`${url}`,
  ];
  const why = leftOut.length > 0 ? `add the check's ${listOf(leftOut, 8)}` : undefined;
  const step = fromSource(check, words.filter(Boolean).join(' '), why);
  return SAFE_METHODS.includes(method) ? step : { ...step, changes: `what a ${method} changes` };
}
