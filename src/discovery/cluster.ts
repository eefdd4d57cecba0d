import { onCron } from '../util/cron.ts';
import type { Inventory, ApiQuestions } from '../model/inventory.ts';
import { ownAgent } from './agent-list.ts';
import { Agents } from './agents.ts';
import { Applications } from './applications/index.ts';
import { ClusterDns } from './cluster-dns.ts';
import { ClusterWatch } from './cluster-wide/cluster-watch.ts';
import { isWatcher } from './cluster-wide/watchers.ts';
import type { Context } from './context.ts';
import { ControlPlane } from './control-plane.ts';
import type { SharedInventory } from '../peers/inventory.ts';
import type { Mirror } from './mirror.ts';
import { NodeStatuses } from './node-statuses.ts';
import type { NetworkPolicy } from './objects/network-policy.ts';
import { OwnService } from './own-service.ts';
import { agentPolicy, watchPolicies } from './policies.ts';
import { FollowedService } from './services.ts';
import { SystemPods } from './system-pods.ts';
import { TargetPolicies, type PolicyTarget } from './target-policies.ts';
import { UserServices } from './user-services.ts';

const REFRESH_MINUTES = 5;

const randomBelow = (limit: number): number => Math.floor(Math.random() * limit);

/** All that the API has told this agent, and the reads that keep it current. */
export class Cluster {
  /** Only a resident pod agent has any. */
  readonly applications: Applications | undefined;
  readonly #context: Context;
  readonly #agents: Agents;
  readonly #controlPlane: ControlPlane;
  readonly #dns: ClusterDns;
  readonly #policies: Mirror<NetworkPolicy>;
  readonly #targetPolicies: TargetPolicies;
  readonly #nodes: NodeStatuses;
  readonly #systemPods: SystemPods;
  readonly #apiService: FollowedService;
  readonly #ownService: OwnService | undefined;
  readonly #userServices: UserServices;
  readonly #watch: ClusterWatch | undefined;
  readonly #cron: { stop(): void };
  /** Starts anywhere, so that agents skip different refreshes. */
  #refreshes = randomBelow(1000);

  constructor(context: Context, nameservers: string[], mayWatchCluster: boolean) {
    this.#context = context;
    this.#agents = new Agents(context);
    this.#controlPlane = new ControlPlane(context);
    this.#dns = new ClusterDns(context, nameservers);
    this.#policies = watchPolicies(context);
    this.#nodes = new NodeStatuses(context);
    this.#systemPods = new SystemPods(context);
    this.#targetPolicies = new TargetPolicies(context, () => ({
      nodeAddresses: this.#nodes.own?.addresses ?? context.settings.nodeIps,
      podAgent: [...ownAgent(context.node, context.settings), ...this.#agents.read().agents].find(
        ({ node, variant }) => node === context.node && variant === 'pod',
      ),
    }));
    this.#apiService = new FollowedService(context, { namespace: 'default', name: 'kubernetes', port: 443 });
    this.#ownService = context.settings.ownService ? new OwnService(context, mayWatchCluster) : undefined;
    this.#userServices = new UserServices(context);
    this.#watch = mayWatchCluster ? new ClusterWatch(context) : undefined;
    if (mayWatchCluster && context.settings.variant === 'pod') this.applications = new Applications(context);
    this.#cron = onCron(`${randomBelow(60)} ${randomBelow(REFRESH_MINUTES)}-59/${REFRESH_MINUTES} * * * *`, () =>
      this.#refresh(),
    );
  }

  async firstAttempt(): Promise<void> {
    const parts = [this.#controlPlane.slices, this.#controlPlane.task, this.#policies, this.#nodes.mirror];
    const tasks = this.#services().flatMap(({ task, backends }) => (backends ? [task, backends.task] : task));
    const attempts = [...parts, ...tasks].map((part) => part.firstAttempt);
    await Promise.all([this.#agents.firstAttempt(), this.#dns.firstAttempt(), ...attempts]);
  }

  /** How many of the three kinds of slice have ever been read. */
  get loaded(): 'none' | 'some' | 'all' {
    const loaded = [this.#agents.loaded, this.#controlPlane.slices.items, this.#dns.loaded];
    return loaded.every(Boolean) ? 'all' : loaded.some(Boolean) ? 'some' : 'none';
  }

  get nodeCount(): number {
    return this.#agents.nodeCount;
  }

  ageMs(): number {
    return Math.max(this.#agents.ageMs(), this.#controlPlane.slices.ageMs(), this.#dns.ageMs());
  }

  /** An agent may come more than once in `agents`. */
  read(): SharedInventory & Pick<Inventory, 'clusterWide'> {
    const { agents, groups, podAgentWaiting } = this.#agents.read();
    return {
      node: this.#context.node,
      zone: this.#nodes.own?.zone ?? '',
      nodeAddresses: this.#nodes.own?.addresses ?? [],
      nodeLabels: this.#nodes.selectedLabels(),
      agents,
      groups,
      nodeCount: this.nodeCount,
      api: { vip: this.#apiService.vip(), endpoints: this.#controlPlane.endpoints() },
      controlPlane: this.#controlPlane.nodes,
      dns: this.#dns.read(this.#nodes.own?.status.platform?.distribution),
      ...this.#ownService?.read(),
      ...this.#userServices.read(),
      nodes: this.#nodes.statuses(),
      podAgentWaiting,
      policy: agentPolicy(this.#policies.items ?? [], this.#context.settings),
      targetPolicies: this.#targetPolicies.read(),
      untoleratingDaemonSets: this.#nodes.untoleratingDaemonSets(),
      systemPods: this.#systemPods.read(),
      clusterWide: this.#watch?.read(),
    };
  }

  /** Lets each part act on what the others have learnt. */
  update(questions: ApiQuestions): void {
    this.#agents.update(questions);
    this.#nodes.update(questions);
    this.#controlPlane.update();
    for (const { name, deleted } of this.#nodes.statuses()) if (deleted) this.#controlPlane.forget(name);
    this.#userServices.update(questions);
    this.#ownService?.update(this.#agents.loaded ? this.nodeCount : undefined, questions);
    this.#targetPolicies.update(this.#policyTargets(), questions);
    const { ownNodePods = false, dnsPods } = questions;
    this.#systemPods.update(ownNodePods, dnsPods && this.#isWatcher() ? dnsPods : []);
    if (this.#watch && this.#agents.loaded) {
      const { agents, groups } = this.#agents.read();
      const { nodeCount } = this;
      this.applications?.update({ node: this.#context.node, groups, nodeCount }, this.#userServices.applications());
      this.#watch.update(
        { node: this.#context.node, agents, groups, nodeCount, controlPlane: this.#controlPlane.nodes },
        questions,
      );
    }
  }

  resync(): void {
    this.#context.client.closeIdle();
    for (const part of [this.#agents, this.#controlPlane.slices, this.#dns, this.#policies, this.#nodes.mirror])
      part.resync();
    for (const { task } of this.#services()) task.soon();
  }

  stop(): void {
    const parts = [this.#cron, this.#agents, this.#controlPlane, this.#dns, this.#policies, this.#nodes];
    for (const part of [
      ...parts,
      ...this.#services(),
      this.#ownService,
      this.#targetPolicies,
      this.#systemPods,
      this.#watch,
      this.applications,
    ])
      part?.stop();
    this.#context.client.closeIdle();
  }

  #isWatcher(): boolean {
    const { node, settings } = this.#context;
    return isWatcher({ ...this.#agents.read(), node, nodeCount: this.nodeCount }, settings.variant);
  }

  /** DNS must serve every pod, the pod agent too. Only the nodes may be kept from it on purpose. */
  #policyTargets(): PolicyTarget[] {
    const dns = this.#context.settings.variant === 'host' ? this.#dns.policyTarget() : undefined;
    return [dns, ...this.#userServices.services.map((service) => service.policyTarget())].flatMap((one) => one ?? []);
  }

  #services(): FollowedService[] {
    return [this.#apiService, ...(this.#ownService ? [this.#ownService.service] : []), ...this.#userServices.services];
  }

  #refresh(): void {
    const count = ++this.#refreshes;
    const stretch = Math.round(this.#context.stretch());
    if (count % Math.min(stretch, 2) === 0) this.#agents.refresh();
    if (count % stretch === 0) for (const { task } of this.#services()) task.soon();
    this.#watch?.refresh();
    // For these the API server may go through all Nodes, or all Services.
    if (count % (2 * stretch) === 0) for (const task of [this.#controlPlane.task, this.#dns.task]) task?.soon();
  }
}
