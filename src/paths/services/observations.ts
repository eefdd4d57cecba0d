import type { Observed } from '../../engine/evidence.ts';
import { command, local, type Step } from '../../engine/explain/commands.ts';
import { isAt, type Fault } from '../../engine/fault.ts';
import { hostPort } from '../../model/address.ts';
import type { Owner } from '../../model/application.ts';
import { knownBackends, type ServiceInfo } from '../../model/service.ts';
import { distinct } from '../../util/groups.ts';

export const isServiceAddress = ({ path }: Observed): boolean => path === 'service';
export const isUserService = (check: Observed): boolean => isServiceAddress(check) && check.role === 'user';
export const isServiceBackend = ({ path }: Observed): boolean => path === 'service_backend';

/** Where only one of the user's Services fails, that says nothing of every node's proxy. */
export const isOneUserService = (fault: Fault): boolean =>
  isAt(fault, 'all_proxies') &&
  fault.failing.every((check) => isUserService(check) && check.target === fault.failing[0].target);

type Owned = Pick<ServiceInfo, 'namespace' | 'name' | 'uid' | 'labels'>;

export const ownerOfService = ({ namespace, name, uid, labels }: Owned): Owner => ({
  namespace,
  object: { kind: 'Service', name, uid },
  labels,
});

export const showEndpoints = ({ namespace, name }: ServiceInfo): Step =>
  local(command`kubectl -n ${namespace} get endpointslices -l kubernetes.io/service-name=${name}`);

/** As `web-1 on w1 (10.0.1.5:8080)`, for each backend that these checks go to. */
export function backendNames(checks: Observed[], service: ServiceInfo, withAddress = true): string[] {
  const backends = knownBackends(service).filter((backend) =>
    checks.some(({ address }) => address === backend.address),
  );
  return distinct(
    backends.map(
      (one) =>
        `${one.pod ? `pod ${one.pod}` : 'the backend'}${one.node ? ` on ${one.node}` : ''}${withAddress ? ` (${hostPort(one)})` : ''}`,
    ),
  );
}
