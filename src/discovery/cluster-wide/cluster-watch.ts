import type { ClusterWide } from '../../model/cluster-wide.ts';
import type { ApiQuestions, Inventory } from '../../model/inventory.ts';
import type { Context } from '../context.ts';
import { Problems } from '../problems.ts';
import { ApiExtensions, watchApiServices, watchWebhooks } from './api-extensions.ts';
import { NewServices } from './new-services.ts';
import { NodeSelectors, selectorsIn } from './node-selectors.ts';
import { SandboxFailures } from './sandbox-failures.ts';
import { isWatcher } from './watchers.ts';

type Layout = Pick<Inventory, 'node' | 'agents' | 'groups' | 'nodeCount' | 'controlPlane'>;

/** The reads behind one path, which run only while this agent is chosen for them. */
class PathReads<Reads extends { stop(): void }> {
  reads: Reads | undefined;
  readonly #path: string;
  readonly #context: Context;
  readonly #start: (context: Context) => Reads;

  constructor(context: Context, path: string, start: (context: Context) => Reads) {
    this.#path = path;
    // A refusal here makes a blind spot and leaves the inventory whole, and an outage is in the log already.
    this.#context = { ...context, problems: new Problems(() => {}) };
    this.#start = start;
  }

  set(isOn: boolean): void {
    const isDisabled = this.#context.settings.disable.some(({ path, family }) => path === this.#path && !family);
    if (isOn && !isDisabled) {
      this.reads ??= this.#start(this.#context);
    } else {
      this.reads?.stop();
      this.reads = undefined;
    }
  }

  blindSpots(): ClusterWide['blindSpots'] {
    const { problems } = this.#context;
    return problems.hasForbidden
      ? [{ path: this.#path, reason: 'forbidden', message: problems.lines().join(' ') }]
      : [];
  }
}

/** The reads that only a few agents make. */
export class ClusterWatch {
  readonly #context: Context;
  readonly #extensions: PathReads<ApiExtensions>[];
  readonly #sandboxes: PathReads<SandboxFailures>;
  readonly #services: PathReads<NewServices>;
  readonly #selectors: PathReads<NodeSelectors>;

  constructor(context: Context) {
    this.#context = context;
    this.#extensions = [
      new PathReads(context, 'webhook', (own) => new ApiExtensions(own, 'webhook', watchWebhooks(own))),
      new PathReads(
        context,
        'aggregated_api',
        (own) => new ApiExtensions(own, 'aggregated_api', watchApiServices(own)),
      ),
    ];
    this.#sandboxes = new PathReads(context, 'new_pods', (own) => new SandboxFailures(own));
    this.#services = new PathReads(context, 'dns_fresh', (own) => new NewServices(own));
    this.#selectors = new PathReads(context, 'custom', (own) => new NodeSelectors(own));
  }

  update(layout: Layout, questions: ApiQuestions): void {
    const { variant } = this.#context.settings;
    const watches = isWatcher(layout, variant);
    this.#sandboxes.set(watches);
    this.#services.set(watches);
    this.#selectors.set(watches && selectorsIn(this.#context).length > 0);

    // The agents beside the API servers can also connect as those do, so where there are any, they do this part.
    const isControlPlane = (node: string): boolean => layout.controlPlane.some(({ name }) => name === node);
    const isBesideApi = variant === 'host' && isControlPlane(layout.node);
    const anyBesideApi = layout.agents.some((agent) => agent.variant === 'host' && isControlPlane(agent.node));
    for (const part of this.#extensions) {
      part.set(isBesideApi || (watches && !anyBesideApi));
      part.reads?.update(questions);
    }
  }

  /** Undefined for an agent that makes none of these reads. */
  read(): ClusterWide | undefined {
    if (!this.#parts().some(({ reads }) => reads)) return undefined;
    const extensions = this.#extensions.flatMap(({ reads }) => reads ?? []);
    return {
      apiExtensions: extensions.flatMap((reads) => reads.read()),
      sandboxFailures: this.#sandboxes.reads?.nodes ?? [],
      newService: this.#services.reads?.newest,
      blindSpots: [...this.#parts(), ...extensions, this.#selectors.reads].flatMap((part) => part?.blindSpots() ?? []),
    };
  }

  refresh(): void {
    for (const { reads } of this.#extensions) reads?.refresh();
  }

  stop(): void {
    for (const part of this.#parts()) part.set(false);
  }

  #parts(): PathReads<{ stop(): void }>[] {
    return [...this.#extensions, this.#sandboxes, this.#services, this.#selectors];
  }
}
