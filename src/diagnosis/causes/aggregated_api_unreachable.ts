import type { Cause } from '../cause.ts';
import { isInNetwork } from '../fault.ts';
import { blockedExtension, extensionsOn, unavailableExtension } from '../service-faults.ts';

const summaryOf = (subject: string, why: string): string =>
  `The API servers cannot use the aggregated API at ${subject}: ${why}.`;

export default {
  name: 'aggregated_api_unreachable',
  layer: 'api',
  topic: 'aggregated_api',
  explain(fault, evidence) {
    const blocked = blockedExtension(fault, evidence);
    if (!blocked) return undefined;
    const hasNeverWorked = blocked.extension.unavailable?.wasAvailable === false;
    return {
      ...blocked,
      severity: hasNeverWorked ? 'warning' : 'critical',
      summary: summaryOf(blocked.subject, blocked.why),
    };
  },
  withoutProbes(evidence, faults) {
    const isNetworkBroken = faults.some((fault) => !fault.topic && isInNetwork(fault));
    return extensionsOn('aggregated_api', evidence).flatMap((api) => {
      const words = unavailableExtension(api);
      if (!words || (isNetworkBroken && api.unavailable?.reason === 'FailedDiscoveryCheck')) return [];
      // Many clusters carry one that was left behind by an uninstall, and nothing that runs depends on it.
      const severity = api.unavailable?.wasAvailable ? 'critical' : 'warning';
      return { ...words, severity, summary: summaryOf(words.subject, words.why) };
    });
  },
} satisfies Cause;
