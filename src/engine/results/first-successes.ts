// Whether a check that pathprobe adds by itself has ever worked. Until then its failures are no news.
import type { Check, Failure } from '../../model/check.ts';
import { isSecondary, SECONDARY_PATHS, type Path } from '../../model/terms.ts';

/** One Service may be open and the next closed on purpose, so these count for each Service alone. */
const BY_TARGET: Path[] = ['service_backend', 'node_port', 'webhook', 'aggregated_api'];
/** Far more than are probed at a time. */
const MOST_TARGETS = 2000;

const bitOf = (path: Path): number => (isSecondary(path) ? 1 << SECONDARY_PATHS.indexOf(path) : 0);
/** NodePorts are often open on workers alone. */
const keyOf = ({ path, target, family, node }: Check): string =>
  `${path} ${target} ${family} ${path === 'node_port' ? node : ''}`;

export class FirstSuccesses {
  /** The paths that have worked for this agent or for one that it has heard of, as bits of the note. */
  paths = 0;
  private readonly targets = new Set<string>();
  /** The DNS replicas that were there when the way upstream last worked for this agent. */
  private forwarding: string[] | undefined;

  passed(check: Check): void {
    if (BY_TARGET.includes(check.path)) {
      if (this.targets.size < MOST_TARGETS) this.targets.add(keyOf(check));
      return;
    }
    this.paths |= bitOf(check.path);
    if (check.path === 'dns_upstream') this.forwarding = check.replicas;
  }

  /** True for every check that must work in any cluster. */
  hasWorked(check: Check, { reason }: Failure): boolean {
    if (BY_TARGET.includes(check.path)) return this.targets.has(keyOf(check));
    if (check.path === 'dns_upstream' && reason === 'dns_rcode') return this.hasForwarded(check.replicas ?? []);
    return (this.paths & bitOf(check.path)) === bitOf(check.path);
  }

  /** New replicas that turn the query down at once have been set up with no upstream, as in an air-gapped cluster. */
  private hasForwarded(replicas: string[]): boolean {
    const { forwarding } = this;
    return forwarding !== undefined && (replicas.length === 0 || replicas.some((pod) => forwarding.includes(pod)));
  }
}
