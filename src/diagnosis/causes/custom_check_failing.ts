import type { Cause } from '../cause.ts';
import { command, ssh } from '../commands.ts';
import { isAt, isOneUserService } from '../fault.ts';

/** The user's own checks, and the Services that the user named. */
export default {
  name: 'custom_check_failing',
  layer: 'other',
  explain(fault, { inventory: { node }, settings }) {
    if (!isAt(fault, 'user_target') && !isOneUserService(fault)) return undefined;
    const [{ target: name, path, variant, address, port, failure }] = fault.failing;
    const [namespace = '', service = ''] = name.split(/[/:]/);
    const isService = path === 'service';
    return {
      subject: name,
      subjectKind: 'check',
      severity: settings.custom.find((custom) => custom.name === name)?.severity,
      summary:
        failure?.reason === 'unexpected_success'
          ? `Check ${name} reaches ${address} from ${node}, which it must not.`
          : `${isService ? 'Service' : 'Check'} ${name} fails${fault.partial ? ' now and then' : ''} from ${node}: ${failure?.message}.`,
      next: [
        ...(isService
          ? [command`kubectl -n ${namespace} get endpointslices -l kubernetes.io/service-name=${service}`]
          : []),
        ...(variant === 'pod' ? ['kubectl get networkpolicy -A'] : []),
        ssh(node, port ? command`nc -vz -w 2 ${address} ${port}` : command`ping -c 3 ${address}`),
      ],
    };
  },
} satisfies Cause;
