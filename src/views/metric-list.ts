import { readdirSync } from 'node:fs';
import type { Histogram } from 'prom-client';
import type { CheckTotals, FindingState, MetricsState, ZoneTotals } from '../model/metrics.ts';
import { unlessThrown } from '../util/errors.ts';
import { groupBy } from '../util/groups.ts';
import { VERSION } from '../util/version.ts';

export type MetricLabels = Record<string, string>;

/** A value of `undefined` gives no series. */
type Add = (value: number | Histogram | undefined, labels?: MetricLabels) => void;

/** Unless `type` says otherwise, a name that ends in `_total` is a counter, and any other a gauge. */
export interface MetricDefinition {
  name: string;
  help: string;
  type?: 'histogram';
  read(state: MetricsState, add: Add): void;
}

const zoneLabels = ({ path, family, zone }: ZoneTotals): MetricLabels => ({ path, family, destination_zone: zone });

function checkLabels({ path, family, check }: CheckTotals, state: MetricsState): MetricLabels {
  return { ...state.checkLabels.get(check), path, family, check };
}

/** They are not called `node` and `namespace`, since a scrape gives those labels the agent's own. */
function findingLabels(finding: FindingState, state: MetricsState): MetricLabels {
  const { cause, subject, severity, node, check, team } = finding;
  const own = { cause, subject, severity, ...(node && { subject_node: node }) };
  if (team) return { ...team.labels, ...own, subject_namespace: team.namespace };
  if (node) return own;
  const routing = state.checkLabels.get(check ?? '') ?? {};
  // `check` tells the alert rules that there are labels to keep.
  if (check && Object.keys(routing).length > 0) return { ...routing, ...own, check };
  return own;
}

export const METRIC_LIST: MetricDefinition[] = [
  {
    name: 'pathprobe_success_ratio',
    help: 'Share of the probes of a path that succeeded in the window.',
    read: (state, add) =>
      [...state.paths, ...state.watchedPaths].forEach(({ path, family, ratio }) => add(ratio, { path, family })),
  },
  {
    name: 'pathprobe_target_success_ratio',
    help: 'Share of the probes of one target that succeeded in the window.',
    read: (state, add) =>
      state.targets.forEach(({ path, family, target, protocol, ratio }) =>
        add(ratio, { path, family, target, protocol }),
      ),
  },
  {
    name: 'pathprobe_probes_total',
    help: 'Scheduled probes that count in the ratio.',
    read: (state, add) => state.paths.forEach(({ path, family, sent }) => add(sent, { path, family })),
  },
  {
    name: 'pathprobe_probes_failed_total',
    help: 'Scheduled probes that count in the ratio and failed.',
    read: (state, add) => state.paths.forEach(({ path, family, failed }) => add(failed, { path, family })),
  },
  {
    name: 'pathprobe_probe_errors_total',
    help: 'Failed probes, by reason.',
    read: (state, add) => state.errors.forEach(({ path, reason, count }) => add(count, { path, reason })),
  },
  {
    name: 'pathprobe_workload_attempts_total',
    help: "The workloads' own connects and lookups that the host agent has sampled, by result.",
    read: (state, add) => state.handshakes.forEach(({ kind, result, count }) => add(count, { kind, result })),
  },
  {
    name: 'pathprobe_zone_probes_total',
    help: 'Scheduled probes of the nodes and pods in a zone.',
    read: (state, add) => state.zones.forEach((totals) => add(totals.sent, zoneLabels(totals))),
  },
  {
    name: 'pathprobe_zone_probes_failed_total',
    help: 'Scheduled probes of the nodes and pods in a zone that failed.',
    read: (state, add) => state.zones.forEach((totals) => add(totals.failed, zoneLabels(totals))),
  },
  {
    name: 'pathprobe_check_probes_total',
    help: "Scheduled probes of one of the user's checks or Services.",
    read: (state, add) => state.checks.forEach((totals) => add(totals.sent, checkLabels(totals, state))),
  },
  {
    name: 'pathprobe_check_probes_failed_total',
    help: "Scheduled probes of one of the user's checks or Services that failed.",
    read: (state, add) => state.checks.forEach((totals) => add(totals.failed, checkLabels(totals, state))),
  },
  {
    name: 'pathprobe_check_duration_seconds',
    help: "Duration of the successful probes of one of the user's checks or Services.",
    type: 'histogram',
    read: (state, add) => state.checks.forEach((totals) => add(totals.durations, checkLabels(totals, state))),
  },
  {
    name: 'pathprobe_finding',
    help: '1 while a finding is active, as this node sees it.',
    read: (state, add) => state.findings.forEach((finding) => add(1, findingLabels(finding, state))),
  },
  {
    // Apart from `pathprobe_finding`, which must stay one series while the sentence changes.
    name: 'pathprobe_finding_info',
    help: 'Always 1; the label has the diagnosis in a sentence.',
    read: (state, add) => state.findings.forEach(({ cause, subject, summary }) => add(1, { cause, subject, summary })),
  },
  {
    name: 'pathprobe_finding_policy',
    help: "1 for each NetworkPolicy that an application's finding blames.",
    read: (state, add) =>
      state.findings.forEach(({ cause, subject, policies }) =>
        policies?.forEach((policy) => add(1, { cause, subject, policy })),
      ),
  },
  {
    name: 'pathprobe_not_checked',
    help: '1 for each kind of check that tells nothing here. The report says why.',
    read: (state, add) =>
      groupBy(state.notChecked, ({ path, protocol, family }) => `${path} ${protocol} ${family}`).forEach(
        ([{ path, protocol, family }]) => add(1, { path, protocol, family }),
      ),
  },
  {
    name: 'pathprobe_extra_probes_total',
    help: 'Probes sent for diagnosis alone, which count in no ratio.',
    read: (state, add) => add(state.extraProbes),
  },
  {
    name: 'pathprobe_diagnosis_errors_total',
    help: 'Times that a cause threw an error. The log names the cause.',
    read: (state, add) => add(state.diagnosisErrors),
  },
  {
    name: 'pathprobe_discarded_samples_total',
    help: 'Samples kept out of the results because the network was not at fault.',
    read: (state, add) => Object.entries(state.discarded).forEach(([cause, count]) => add(count, { cause })),
  },
  {
    name: 'pathprobe_inventory_age_seconds',
    help: 'Time since the inventory was last known to be current.',
    read: (state, add) => add(state.inventory.ageSeconds),
  },
  {
    name: 'pathprobe_inventory_stale',
    help: '1 while the inventory may be out of date.',
    read: (state, add) => add(Number(state.inventory.stale)),
  },
  {
    name: 'pathprobe_cluster_nodes',
    help: 'Nodes in the cluster, as this agent knows it.',
    read: (state, add) => add(state.clusterNodes),
  },
  {
    name: 'pathprobe_window_seconds',
    help: 'The longest window in force for the ratios.',
    read: (state, add) => add(state.windowSeconds),
  },
  {
    name: 'pathprobe_api_certificate_expiry_timestamp_seconds',
    help: "When the first of the API servers' certificates expires.",
    read: (state, add) => add(state.certificateExpiry),
  },
  {
    name: 'pathprobe_icmp_available',
    help: '1 if this agent can send ICMP.',
    read: (state, add) => add(Number(state.icmpAvailable)),
  },
  {
    name: 'pathprobe_last_probed_seconds',
    help: 'Time since another agent last probed this one, or since the start.',
    read: (state, add) => add(state.lastProbedSeconds),
  },
  {
    name: 'pathprobe_build_info',
    help: 'Always 1; the label has the version.',
    read: (_, add) => add(1, { version: VERSION }),
  },
  {
    name: 'process_cpu_seconds_total',
    help: 'User and system CPU time of the agent.',
    read(_, add) {
      const { user, system } = process.cpuUsage();
      add((user + system) / 1e6);
    },
  },
  {
    name: 'process_resident_memory_bytes',
    help: 'Resident memory of the agent.',
    // Reading /proc takes a descriptor, and there may be none left.
    read: (_, add) => add(unlessThrown(() => process.memoryUsage.rss())),
  },
  {
    name: 'process_open_fds',
    help: 'Open file descriptors of the agent.',
    // The listing includes its own descriptor.
    read: (_, add) => add(unlessThrown(() => readdirSync('/proc/self/fd').length - 1)),
  },
];
