// The lines under "not checked" for what the settings ask for, and the agent cannot do.
import { serviceLabel, type UnusableService } from '../model/inventory.ts';
import { isDisabled, type NotChecked } from '../model/not-checked.ts';
import { listOf, plain } from '../util/text.ts';
import type { Situation } from './not-checked.ts';

const MOST_PORTS_NAMED = 8;

function whatIsWrong({ namespace, name, port, reason, ports }: UnusableService): string {
  const service = `Service ${namespace}/${name}`;
  if (reason === 'no_such_service') return `${service} does not exist`;
  if (reason === 'external_name') return `${service} is an ExternalName, which only a custom check can probe`;
  const has = ports.length > 0 ? `it has ${listOf(ports, MOST_PORTS_NAMED)}` : 'it has no ports';
  return `${service} has no TCP port ${port}: ${has}`;
}

export function settingsLines({ prober, settings, families }: Situation): NotChecked[] {
  const common = { variant: settings.variant, family: families[0] ?? 'ipv4' };
  const isOff = families.every((family) => isDisabled(settings.disable, { path: 'service', family }));
  const isAcknowledged = settings.acknowledge.some(
    ({ path, protocol = 'tcp' }) => path === 'service' && protocol === 'tcp',
  );
  const lines = (isOff ? [] : (prober.inventory.unusableServices ?? [])).map((service): NotChecked => ({
    ...common,
    path: 'service',
    protocol: 'tcp',
    reason: service.reason,
    message: `${whatIsWrong(service)}. Correct or remove ${serviceLabel(service)} in the setting services.`,
    warns: !isAcknowledged,
    service: serviceLabel(service),
  }));
  // The cluster's status has these lines, and no agent's notices.
  if (prober.settingsProblem !== undefined) {
    const message = plain(`A change was refused, and the last good settings stay: ${prober.settingsProblem}`, 600);
    lines.push({ ...common, path: 'settings', protocol: 'any', reason: 'bad_settings', message, warns: false });
  }
  return lines;
}
