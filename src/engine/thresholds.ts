// The engine's thresholds and times, each with its reason. What each fault costs to assume is in localise/shared-faults.ts,
// and each path has its own.
//
// Evidence is weighed in nats, the natural logarithm of a likelihood ratio: 7 nats are odds of about 1,000 to 1.

export const LIKELIHOOD = {
  /** The share of probes that a healthy network is taken to lose. One lost probe is thus worth 5.8 nats. */
  backgroundLoss: 0.003,
  /** Chance almost never produces a bad answer, such as a foreign certificate. */
  backgroundBadAnswer: 0.0002,
  /** ICMP and the kubelet's port are often blocked on purpose, so their failures count for little. */
  backgroundUnreliable: 0.3,
  /** The loss rates that are tried. The lowest only soaks up noise, and is never reported. */
  lossRates: [0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5, 0.75, 0.9],
  /** TCP repeats lost data within the deadline, so loss stalls an open connection much more rarely than it fails one. */
  stalledByLoss: 0.15,
  /** The cost of each further outage of one component. It exceeds one failure's worth, so stray losses are no outages. */
  furtherOutageCost: 7,
  /** The most that a fault pays for having ended, so that one which goes on wins a tie. */
  endedCost: 3,
  /** A partial fault has ended once the successes since its last failure are this unlikely under it. */
  endedAfter: 7,
  /** Another explanation is a rival until it fits this much worse: two failures, and not just one. */
  rivalMargin: 7,
  /** An explanation that costs this much more to assume is no rival, however well it fits. */
  rivalExtraCost: 9,
  /** A check tells two faults apart if the share of its probes that they stop differs by this much. */
  tellsApart: 0.1,
  tellsOutagesApart: 0.7,
  /** Shares add up from fractions, so one that is whole can fall just short. */
  whole: 0.999,
};

/** These bound the work of one diagnosis. */
export const SEARCH = {
  /** If more of the user's targets fail, each is localised by itself. Of those with nothing new, so many in one diagnosis. */
  mostTargetsTogether: 4,
  targetsInTurn: 64,
  /** A failure whose chance is within this factor of the background is still a surprise. */
  noiseFactor: 5,
  /** No fault costs less than this to assume, so failures that are worth less need no search. */
  leastWorth: 9,
  /** So many failures in a row look like an outage, and not like loss. */
  outageStreak: 5,
  /** An outage, or loss, is only fitted where this share of the failures look like it. */
  leastTypicalShare: 0.3,
  /** A scope must keep this share of what its component could explain. A smaller fault is found after the larger. */
  leastScopeShare: 0.4,
  /** Loss that began late in the window gains more than its average over the window suggests. */
  laterOnsetFactor: 2,
  /** Outages too short to look like one are only fitted to scopes that cost no more than this. */
  shortOutageScopeCost: 1.25,
};

export const EVIDENCE = {
  /** Older probes are forgotten, except for a streak that still goes on. */
  windowMs: 30_000,
  /** Peers report times in quarters of a second, and their reports take a moment. */
  clockSlackMs: 400,
  /** A protocol that fails this many times as often as the other one has a fault of its own. */
  ownFaultFactor: 2,
  /** Fewer failures than this, each at another target, are not worth localising. */
  leastScatteredFailures: 3,
  /** Loss in the network takes handshakes too. Without this share of them, only the responders are at fault. */
  leastSilentShare: 0.25,
  /** Entries come and go, so a full connection-tracking table reads a little under its limit. */
  conntrackFullShare: 0.98,
  /** With this share of checks failing beside a full table, the table explains every silent one. */
  conntrackHitShare: 0.5,
};

/** What a fault must show before it becomes a finding. */
export const RAISE = {
  /** From the first failed probe to the last. A shorter outage is a blip that TCP rides out. */
  outageSpanMs: 2000,
  /** Of this node's own probes: a finding never rests on peers' reports alone. */
  outageFailures: 3,
  /** A bad answer is sure sooner, and large clusters can afford few TLS requests. */
  badAnswerFailures: 2,
  /** Background loss does not put this many failures on one component, even in months. */
  partialFailures: 8,
  /** Longer than a Service proxy takes to follow a change of backends. */
  partialSpanMs: 5000,
  leastLossRate: 0.02,
  /** Nearly every outage is named within this time, and diagnosis runs more often until then. */
  urgentMs: 10_000,
  /** Time for further checks to be planned, and for peers and the API to answer. */
  holdMs: 1000,
  /** A node's status says whether it is being removed, which makes a page a warning. */
  nodeStatusHoldMs: 2500,
  /** Either end of a link may find the cause on itself, and must have time to say so. */
  linkHoldMs: 3000,
  /** Each check has run within this time, so failures that begin further apart are those of two faults. */
  sameOnsetMs: 6000,
  /** A peer's next scheduled probe, and the report that brings it. */
  proofHoldMs: 9000,
  /** An agent that stalls or restarts for a moment is not worth a warning. */
  agentHoldMs: 3500,
  /** Every cause has had its chance by then, and a total failure is still named within 15 s. */
  unexplainedHoldMs: 7000,
  unexplainedPartialHoldMs: 30_000,
  /** After this long, a tie is reported as one. Every peer has probed again by then. */
  tiePatienceMs: 8000,
  /** Loss needs hundreds of probes to place. */
  partialTiePatienceMs: 30_000,
  /** In a large cluster a node blames itself only after its few probes of shared targets have had time to refill. */
  scarceTiePatienceMs: 40_000,
  /** A sandbox is made within seconds, before the image is pulled. */
  sandboxWaitMs: 60_000,
  /** A plugin that takes its configuration away while it restarts has put it back by then. */
  pluginRestartMs: 30_000,
  /** After this long it is no upgrade, and the node's failure to start pods is worth a page. */
  pluginDownMs: 300_000,
  /** Time to read a Service's backends again, since a new one that fails looks like a stale proxy. */
  staleServiceHoldMs: 12_000,
  /** Longer than the probes' findings are held, so that theirs is the account where both have one. */
  watchedHoldMs: 2600,
  /** Time to hear from peers that a check works for them, and from the host agent what the platform is. */
  notCheckedHoldMs: 4000,
};

export const SLOW = {
  /** A probe is slow if it takes this many times its usual time, and its path's floor on top. */
  factor: 2,
  /** For a handshake. Below this, applications do not notice, and a busy node's scheduler would make false alarms. */
  networkFloorMs: 25,
  /** A request over a new connection takes about this many. */
  requestRoundTrips: 3,
  /** So long a probe listens for each answer, past its deadline. A resolver gives up after 5 s too. */
  patienceMs: 5000,
  /** The share of slow probes that makes a finding, so that a slow tail counts and a stray pause does not. */
  leastShare: 0.08,
  leastProbes: 10,
  /** A burst of traffic or a garbage collection is over by then. */
  spanMs: 15_000,
};

/** When a fault of the basic paths accounts for a secondary check's failures. */
export const SECONDARY = {
  /** A fault does not explain a streak of failures that it would so rarely cause. */
  unlikelyStreak: 0.0001,
  /** A probe that began just before a fault's last failure may still have met the fault. */
  excuseSlackMs: 2000,
};

export const CLEAR = {
  /** A finding outlasts its evidence by this long, so that it does not flicker. */
  afterMs: 8000,
  /** Likewise where a share of the workloads' own attempts fails. */
  watchedLossMs: 30_000,
  /** A suspicion survives so short a gap. */
  suspicionGapMs: 1200,
  /** Loss with no failure for this share of its window has ended, however few probes were sent. */
  lossQuietShare: 0.5,
  /** A warning turns critical when the evidence has asked for that for this long. */
  escalateMs: 2500,
};

/** How findings outlast the replacing of agents. */
export const RESTART = {
  /** For so long after a restart, a finding needs passing checks to end. A new agent's grace is over well before. */
  doubtMs: 90_000,
  /** Likewise for a finding that rests on no probe. The API's objects have been read again by then. */
  unprobedDoubtMs: 25_000,
  /** A rare check may need longer. The longest idle connection has been tested by then. */
  longestHoldMs: 900_000,
  /** Loss, slowness and flapping let probes pass, so their checks must stay good for longer. */
  partialQuietMs: 30_000,
  /** Another name for the same failures must last this long: by then the restarted agents have their full view again. */
  renameMs: 60_000,
  /** A new agent's probes, and its peers' of it, are in by then. */
  blindMs: 15_000,
  /** However long agents take to come back, a critical finding waits no longer for them to rule out a firewall. */
  tiePatienceMs: 30_000,
  /** A node's neighbours speak for it for this long after the last sign that its agents are being replaced. */
  absentMs: 45_000,
  /** A new pod that is not ready by then is not merely pulling its image. */
  startMs: 300_000,
  /** What an agent found longer ago than this is no longer news. */
  staleMs: 600_000,
  /** The agents that see one fault end all clear its finding within this time. */
  endSpreadMs: 10_000,
  /** So many bad results and then a good one are a recovery, and no stray loss. */
  recoveryAfter: 3,
  /** Of those that a finding rests on. A sample shows its end as well. */
  mostChecks: 100,
};

export const FLAPPING = {
  /** Two outages can be a reboot and its retry. Three are a pattern. */
  outages: 3,
  /** An outage shorter than this is a burst, and it takes more of those. */
  leastOutageMs: 800,
  bursts: 6,
  /** Bursts that follow each other faster than this are loss. */
  leastPeriodMs: 2500,
  /**
   * Outages that end within this time of each other are one. A probe is dated by its start, a busy agent may accept the
   * answer to a SYN that was repeated a second later, and a peer's report adds its own slack.
   */
  blurredEndMs: 1600,
  /** Loss this heavy is an outage whose edges the clocks of several nodes have blurred. */
  leastRate: 0.75,
  /** An outage that lasts this much longer than twice the longest before it ends the flapping. */
  overrunMs: 3000,
  /** A longer outage is an incident of its own. */
  longestOutageMs: 25_000,
  windowMs: 180_000,
  /** Peers' reports can still move an outage to another component for this long after it ends. */
  settledAfterMs: 8000,
  /** The finding ends after this many periods without an outage, and no sooner than `leastQuietMs`. */
  quietPeriods: 2.5,
  leastQuietMs: 15_000,
  /** After an outage its checks run more often for this long, or the next short one could fall between two probes. */
  watchMs: 60_000,
};

/** The gaps between extra probes of one check. */
export const PROBE_GAP_MS = {
  /** Half a deadline, so that an outage is confirmed soon after `outageSpanMs`. */
  confirm: 450,
  /** For probes that cost more, or that go to the user's targets. */
  confirmCostly: 950,
  /** To tell rivals apart. */
  contrast: 700,
  /** To measure loss, and to keep it in view once it has a finding. */
  sample: 450,
  sampleAlone: 200,
  lossWatch: 1300,
  /** To notice the next short outage. */
  flapWatch: 1500,
  /** To notice a recovery, and to keep peers' reports fresh. */
  recheck: 2400,
  recheckUserTarget: 10_000,
  /** For secondary checks, which cost more and need no haste. */
  secondary: 2500,
  /** To keep slowness in view without adding to it. */
  slowWatch: 4000,
};

export const FURTHER = {
  /** Checks to probe for each rival. One can be lost by chance. */
  checksPerRival: 3,
  /** Nodes outside the ring to try, before a zone or this node's own link is blamed. */
  sampledNodes: 3,
  /** Peers to ask for their reports. Each adds a hundred observations to every diagnosis. */
  leastWitnesses: 3,
  mostWitnesses: 4,
  witnessesPerSuspect: 2,
  /** So many of an agent's peers may be chosen for their zone, and not for their place on the ring. */
  zoneSlots: 2,
  /** Bounds on what diagnosis adds to the plan, and asks of the API. */
  mostNodes: 12,
  /** Two failures of one target within this time start a measurement of its loss. */
  lossSuspicionMs: 12_000,
  /** So many checks sample a partial fault at the full rate. More of them share that rate. */
  lossChecks: 14,
  /** With so many failures in view, chance does not take a partial fault out of it. */
  ampleFailures: 12,
  /** Source ports to try again, to see whether loss follows the flow. */
  flowTries: 3,
  /** A flow is called dead when random loss would so rarely explain its failures. */
  flowChance: 0.0001,
  /** Healthy nodes to compare a faulty one with. */
  comparedNodes: 2,
};

/** How a worker of a large cluster borrows its peers' extra probes. Rates are a second. */
export const BORROW = {
  /** With a smaller share of a budget, a finding would outlast its outage by a minute or more. */
  leastForAll: 0.08,
  /** Enough to notice the end of an outage. */
  mostForFew: 0.125,
  /** By then some peer has met a fault of the target itself, and said so. */
  aloneMs: 8000,
};

/** The wall clock has stepped if it has moved by this much against the monotonic one. */
export const CLOCK_STEP_MS = 2000;

export const MERGE = {
  /** When this many nodes, and this share of those that answered, have the same fault, it is the cluster's. */
  everywhereNodes: 3,
  everywhereShare: 0.8,
  /** A finding about the cluster that only one node has had for this long is put down to that node. */
  aloneMs: 60_000,
};

export const GRACE = {
  /** An agent that is seen starting has this long before its failures count. */
  newAgentMs: 60_000,
  /** A new node has this long to get its pod network. */
  newNodeMs: 120_000,
  /** On an older node, a start-up taint means that the plugin has crashed under running pods. */
  startupTaintMs: 1_800_000,
};

/** A plugin enforces a new NetworkPolicy, or lifts an old one, within this time. */
export const POLICY_LAG_MS = 30_000;
