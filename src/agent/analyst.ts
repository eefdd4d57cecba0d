import type { Settings } from '../config/schema.ts';
import type { Evidence, RawEvidence } from '../engine/evidence.ts';
import { nodesNamed } from '../engine/explain/cause.ts';
import { agentOn, NO_FURTHER_CHECKS } from '../engine/plan/input.ts';
import { EMPTY_MEMORY, think, type Decision } from '../engine/think.ts';
import { Holdover } from '../engine/track/holdover.ts';
import { inOrder } from '../engine/track/order.ts';
import { wasWatched } from '../engine/watched.ts';
import type { ProxyPages } from '../facts/kube-proxy.ts';
import type { UsageReader } from '../facts/limits/usage-reader.ts';
import type { NetworkWatcher } from '../facts/network-watcher.ts';
import { ProxyWatcher } from '../facts/proxy-watcher.ts';
import { platformOf, type Facts } from '../model/facts.ts';
import type { InventorySource } from '../model/inventory.ts';
import type { Log } from '../model/log.ts';
import { networkStateSchema } from '../model/network-state.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Observation } from '../model/observation.ts';
import type { Platform } from '../model/platform.ts';
import type { Readings } from '../model/readings.ts';
import type { Family } from '../model/terms.ts';
import type { Trace } from '../model/trace.ts';
import { ApplicationMonitor, type MonitorOptions } from '../paths/applications/monitor.ts';
import { customCheckFacts } from '../paths/custom/facts.ts';
import { POD } from '../paths/mesh/index.ts';
import { messageFrom } from '../peers/protocol.ts';
import { REGISTRY } from '../registry.ts';
import { messageOf } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { endpointsOf, type AskAgent } from './agent-client.ts';
import { applicationLines, awaitsApplications, platformFaults } from './applications.ts';
import { CheckWitnesses } from './check-witnesses.ts';
import { Lookups } from './lookups.ts';
import { NodeFacts, type NodeFactsOptions } from './node-facts.ts';
import { NodeLimits } from './node-limits.ts';
import { notChecked } from './not-checked.ts';
import { namesKnown } from './peer-observations.ts';
import type { Prober } from './prober.ts';
import { proxyReading, reachedApiAt } from './proxy-readings.ts';
import { ServerInquiry } from './server-inquiry.ts';
import type { Sibling } from './sibling.ts';
import { SilentServices } from './silent-services.ts';
import { FlowWatcher, type TrafficOptions } from './flow-watcher.ts';

const STATE_QUESTION = { route: '/v1/state', timeoutMs: 1500, maxBytes: 512 << 10 };

const NO_DECISION: Decision = {
  findings: [],
  undecided: false,
  urgent: false,
  probes: new Map(),
  askForReports: new Set(),
  furtherChecks: NO_FURTHER_CHECKS,
  trace: [],
  readStates: [],
  askApi: { suspects: [], podNetwork: false, listAnew: false },
  closed: [],
  claims: [],
  understood: undefined,
  watched: [],
  errors: [],
  memory: EMPTY_MEMORY,
};

export interface AnalystOptions extends NodeFactsOptions, TrafficOptions {
  settings: Settings;
  source: InventorySource;
  families: Family[];
  log: Log;
  ask: AskAgent;
  /** Only the host agent has one. */
  network?: Pick<NetworkWatcher, 'poll' | 'state'>;
  /** Absent outside a cluster. */
  proxyPages?: ProxyPages;
  usage?: Pick<UsageReader, 'read'>;
  probeHop?: MonitorOptions['probe'];
  /** Absent without ICMP. */
  trace?: (address: string) => Promise<Trace>;
}

/** Gathers this node's evidence and has it diagnosed. */
export class Analyst {
  decision = NO_DECISION;
  readonly holdover = new Holdover(REGISTRY);
  /** How often a cause has thrown. */
  errors = 0;
  /** This agent's own, as of the last diagnosis. */
  notChecked: NotChecked[] = [];
  /** This agent's own, as of the last diagnosis. */
  readings: Readings | undefined;
  /** Only the host agent can ask kube-proxy. */
  readonly proxy: ProxyWatcher | undefined;
  /** Only the host agent sees the workloads' handshakes. */
  readonly traffic: FlowWatcher | undefined;
  readonly silentServices: SilentServices | undefined;
  /** Only the pod agent probes the teams' applications. */
  readonly applications: ApplicationMonitor | undefined;
  private readonly checkWitnesses: CheckWitnesses | undefined;
  private hadPodNetwork = false;
  /** Only the host agent's facts are the node's. */
  private readonly nodeFacts: NodeFacts | undefined;
  readonly limits: NodeLimits | undefined;
  private readonly loggedErrors = new Set<string>();
  private readonly traces: Lookups<Trace>;
  private readonly states: Lookups<Evidence['states'][number]>;
  private readonly options: AnalystOptions;
  private readonly prober: Prober;
  private readonly sibling: Sibling;

  constructor(options: AnalystOptions, prober: Prober, sibling: Sibling) {
    this.options = options;
    this.prober = prober;
    this.sibling = sibling;
    this.nodeFacts = options.settings.variant === 'host' ? new NodeFacts(options, prober) : undefined;
    this.proxy = this.nodeFacts && options.proxyPages && new ProxyWatcher(options.proxyPages);
    this.limits = this.nodeFacts && options.usage && new NodeLimits(options.usage, prober, this.nodeFacts);
    const { handshakes } = options;
    this.traffic = typeof handshakes === 'object' ? new FlowWatcher(handshakes, options, prober) : undefined;
    const inquiry = new ServerInquiry(options.ask, prober);
    this.silentServices = this.nodeFacts && new SilentServices(inquiry, prober);
    const { source, log, probeHop } = options;
    this.applications =
      source.applications &&
      probeHop &&
      new ApplicationMonitor({
        source: source.applications,
        log,
        windowMs: options.settings.window,
        probe: probeHop,
        families: () => options.families,
        inventory: () => prober.inventory,
        harmTo: (service) => inquiry.harmTo(service),
        platformFaults: () => platformFaults(this.decision, prober.peerInbox.firstHandClaims(prober.inventory.node)),
      });
    this.checkWitnesses = this.nodeFacts && new CheckWitnesses(options, prober);
    this.traces = new Lookups(async (address) => options.trace?.(address));
    this.states = new Lookups((node) => this.stateOf(node));
  }

  /** Without trouble, the evidence is this agent's own results alone. Returns the evidence that it decided on. */
  diagnose(troubled: boolean, now: number): RawEvidence {
    this.options.network?.poll();
    this.prober.peerInbox.forgetOld(now);
    this.reviewCoverage(now);
    this.readings = this.takeReadings(troubled, now);
    const evidence = this.gather(troubled, now);
    this.decision = this.withHeldFindings(think(evidence, this.decision.memory, now, REGISTRY), evidence, now);
    this.prober.results.coverage.presumed.review(this.decision.findings, now);
    this.silentServices?.review(this.decision.memory.tracked, now);
    this.checkWitnesses?.review(evidence, now);
    this.traces.want(this.decision.trace, now);
    this.states.want(this.decision.readStates, now);
    for (const { cause, error } of this.decision.errors) {
      this.errors++;
      // It would throw again at every diagnosis.
      if (!this.loggedErrors.has(cause)) this.options.log('error', 'cause_failed', { cause, error: messageOf(error) });
      this.loggedErrors.add(cause);
    }
    return evidence;
  }

  private withHeldFindings(
    decision: Decision,
    { observations, inventory, wallClock, readings }: RawEvidence,
    now: number,
  ): Decision {
    const { membership, peers, results } = this.prober;
    const excused = (): Observation[] =>
      [...results.series.values()]
        .filter(({ excused, tried }) => excused && !tried)
        .map((series) => results.observe(series));
    if (decision.findings.length === 0 && this.holdover.isEmpty) return decision;
    const own = observations.filter(({ source }) => source === inventory.node);
    const findings = this.holdover.update(
      {
        findings: decision.findings,
        tracked: decision.memory.tracked,
        observations: [...REGISTRY.resolve([...own, ...excused()]), ...decision.watched],
        wallClock,
        inventory,
        peers,
        rechecked: readings?.rechecked,
        restartedAt: (nodes) => membership.restartedAt(nodes, now),
        cannotJudge: (finding) => awaitsApplications(finding, this.options.source.applications),
      },
      now,
    );
    const { held } = this.holdover;
    // Peers go by a node's word on itself, and would otherwise fall back to a vaguer name.
    const claims = held
      .filter((one) => !wasWatched(one))
      .flatMap(({ cause, subject, subjectKind }) => {
        const { claim, topic } = REGISTRY.cause(cause) ?? {};
        return claim && (subject === inventory.node || (topic && subjectKind === 'cluster')) ? cause : [];
      });
    const suspects = distinct([...decision.askApi.suspects, ...held.flatMap(nodesNamed)]);
    return {
      ...decision,
      findings: inOrder(findings, REGISTRY),
      claims: distinct([...decision.claims, ...claims]),
      askApi: { ...decision.askApi, suspects },
    };
  }

  private reviewCoverage(now: number): void {
    const { settings, families } = this.options;
    const filtered = new Set(
      this.decision.memory.tracked.flatMap(({ conclusion, raised }) =>
        raised && conclusion.cause === 'port_filtered' ? conclusion.symptoms : [],
      ),
    );
    const { prober } = this;
    const { inventory } = prober;
    const coverage = { inventory, settings, families, platform: this.platform(now) };
    this.notChecked = [
      ...notChecked({ ...coverage, filtered, prober }),
      ...(this.applications ? applicationLines(this.applications, coverage) : []),
    ];
  }

  private takeReadings(troubled: boolean, now: number): Readings | undefined {
    const { proxy, prober, decision, holdover, applications } = this;
    if (!this.nodeFacts) return applications?.faults.length ? { applications: applications.faults } : undefined;
    return {
      traffic: this.traffic?.evidence(performance.now()),
      harmedServices: this.silentServices?.harmed,
      checksElsewhere: this.checkWitnesses?.results,
      proxy:
        proxy &&
        proxyReading(proxy, prober.inventory, decision.memory.tracked, holdover.held, () => reachedApiAt(prober, now)),
      shortages: this.limits?.read(holdover.held, troubled, now),
      rechecked: this.traffic?.rechecks.verdicts,
    };
  }

  facts(now: number): Facts | undefined {
    return this.nodeFacts?.fresh(now);
  }

  platform(now: number): Platform {
    const fromHostAgent = this.nodeFacts ? undefined : this.sibling.lastingParts(now)?.platform;
    return fromHostAgent ?? platformOf(this.prober.inventory, this.nodeFacts?.recent(now));
  }

  /** What this agent knows by itself, with nothing from other agents' probes. */
  ownEvidence(now: number): Evidence {
    return REGISTRY.evidenceFrom(this.gather(false, now));
  }

  private gather(troubled: boolean, now: number): RawEvidence {
    const { inventory, results, others, peers, peerInbox, scarceBudgets, borrowing } = this.prober;
    const { variant, namespace, dnsNamespace, dnsSelector, httpPort, echoPort, hairpin, replyTimeout, custom } =
      this.options.settings;
    const { commands, debugImage } = this.options.settings;
    const snapshot = troubled ? this.sibling.latest(now) : undefined;
    const own = [...results.observations(), ...(snapshot?.observations ?? [])];
    const fromPeers = troubled
      ? peerInbox.evidence(namesKnown(inventory, [inventory.node, ...others.map(({ name }) => name)], own))
      : { observations: [], claims: [], looks: [], omitted: 0 };
    this.hadPodNetwork ||= own.some(
      (check) =>
        !check.neverPassed && (check.variant === 'pod' || (check.path === POD.name && check.node === inventory.node)),
    );
    const warnedOf = [...this.notChecked, ...(this.sibling.lastingParts(now)?.notChecked ?? [])].filter(
      ({ warns }) => warns,
    );
    const siblingReadings = this.sibling.lastingParts(now)?.readings;
    // eslint-disable-next-line @typescript-eslint/no-unused-vars -- `others` says all that diagnosis needs of them
    const { agents, ...withoutAgents } = inventory;
    return {
      variant,
      wallClock: Date.now(),
      settings: {
        namespace,
        dnsNamespace: inventory.dns.service?.namespace ?? dnsNamespace,
        dnsSelector: inventory.dns.service?.selector ?? dnsSelector,
        httpPort,
        echoPort,
        hairpin,
        hairpinPort: this.options.settings.hairpinPort,
        replyTimeout,
        custom: custom.map(customCheckFacts),
        commands,
        debugImage,
        podAgent: agentOn(this.prober.agents, inventory.node, 'pod')?.instance,
      },
      inventory: {
        ...withoutAgents,
        nodes: peerInbox.withLeavingNodes(inventory.nodes, snapshot?.leavingNodes),
        clusterWide: this.prober.clusterWide() ?? this.sibling.lastingParts(now)?.clusterWide,
      },
      others,
      peers,
      observations: [...own, ...fromPeers.observations],
      claims: fromPeers.claims,
      looks: fromPeers.looks,
      omitted: fromPeers.omitted + (snapshot?.omitted ?? 0),
      scarceBudgets,
      failsAlone: borrowing.alone.length > 0 ? borrowing.alone : undefined,
      hadPodNetwork: this.hadPodNetwork,
      // The fault that they explain may keep the next snapshot from coming.
      facts: troubled ? (this.facts(now) ?? this.sibling.lastingParts(now)?.facts) : undefined,
      readings: this.readings ? { ...siblingReadings, ...this.readings } : siblingReadings,
      warnedOf: warnedOf.length > 0 ? warnedOf : undefined,
      states: this.states.answers(),
      traces: this.traces.answers(),
    };
  }

  private async stateOf(node: string): Promise<Evidence['states'][number] | undefined> {
    const { network, ask } = this.options;
    const at = performance.now();
    if (network && node === this.prober.inventory.node) return { node, at, state: network.state() };
    const read = messageFrom(node, networkStateSchema);
    return {
      node,
      at,
      state: await ask(endpointsOf(agentOn(this.prober.agents, node, 'host')), { ...STATE_QUESTION, read }),
    };
  }
}
