// Turns a step into the line that an operator pastes: the way to its place, the command, and a comment.
import { DEFAULT_DEBUG_IMAGE } from '../../model/settings.ts';
import { shellWord } from '../../util/text.ts';
import { command, type HostPlace, type Place, type PodPlace, type Step } from './commands.ts';
import { platformIn, type Evidence } from '../evidence.ts';
import { isApiDown, isKubeletAway } from './kubectl-reach.ts';

/** Where `kubectl debug node/...` mounts the node's files. */
const NODE_ROOT = '/host';
const ATTACH_SECONDS = 3;
const PLAIN_WORDS = /^[\w@%+=:,./ -]*$/;

interface Worded {
  text: string;
  /** What the operator should know about this way of running it. */
  caveat?: string;
}

/** `outOfReach` are the nodes on which the fault itself keeps kubectl from running anything. */
export function stepText(step: Step, evidence: Evidence, outOfReach: string[] = []): string {
  const { line, place, changes, why } = step;
  const { text, caveat } = place ? atPlace(line, place, evidence, outOfReach) : { text: line, caveat: undefined };
  const mark = changes && `CHANGES ${changes}`;
  const comment = [mark, [why, caveat].filter(Boolean).join('; ')].filter(Boolean).join(': ');
  return comment ? `${text}  # ${comment}` : text;
}

function atPlace(line: string, place: Place, evidence: Evidence, outOfReach: string[]): Worded {
  const { commands = 'auto' } = evidence.settings;
  const isCutOff = isApiDown(evidence) || outOfReach.includes(place.node) || isKubeletAway(place.node, evidence);
  const hasSsh = platformIn(evidence).distribution !== 'talos';
  // Only a new pod has a pod's resolver, so that is used for as long as it can be.
  const prefersSsh = commands === 'ssh' && !(place.network === 'pod' && place.needs === 'resolver');
  const needsSsh = isCutOff && (commands === 'ssh' || (commands === 'auto' && hasSsh));
  if ((prefersSsh || needsSsh) && isKnownNode(place.node, evidence)) return bySsh(line, place, evidence);
  return {
    text: byKubectl(line, place, evidence),
    caveat: isCutOff ? `works only once the API reaches ${place.node}` : undefined,
  };
}

/** The node's other agent may name any node, and ssh would go to any host of that name. */
function isKnownNode(node: string, { inventory, others }: Evidence): boolean {
  const nodes = [...others, ...inventory.controlPlane, ...inventory.nodes.filter(({ deleted }) => !deleted)];
  const hosts = [inventory, ...inventory.api.endpoints, ...inventory.dns.replicas];
  return nodes.some(({ name }) => name === node) || hosts.some((host) => host.node === node);
}

function bySsh(line: string, place: Place, evidence: Evidence): Worded {
  const onNode = place.network === 'host' ? withFiles(line, place, '') : inAgentNetwork(line, evidence);
  const remote = `sudo ${asProgram(onNode)}`;
  return {
    // ssh hands its arguments to a second shell.
    text: `ssh ${shellWord(place.node)} ${PLAIN_WORDS.test(remote) ? remote : quoted(remote)}`,
    caveat: place.network === 'pod' && place.needs === 'resolver' ? "this uses the node's resolver" : undefined,
  };
}

function byKubectl(line: string, place: Place, evidence: Evidence): string {
  if (place.network === 'host') {
    const chroot = place.ownProgram ? `chroot ${NODE_ROOT} ` : '';
    return inNodeDebugger(chroot + withFiles(line, place, NODE_ROOT), place.node, evidence);
  }
  // A policy that selects the pod agents would treat a new pod differently.
  const needsAgent = place.needs === 'agent' || (evidence.inventory.policy && place.needs !== 'resolver');
  if (needsAgent) return inNodeDebugger(inAgentNetwork(line, evidence), place.node, evidence);
  return inNewPod(line, place, evidence);
}

/** pathprobe's namespace allows privileged pods. With `-it`, the output would be lost where there is no terminal. */
function inNodeDebugger(line: string, node: string, { settings }: Evidence): string {
  const { namespace, debugImage = DEFAULT_DEBUG_IMAGE } = settings;
  const debug = command`kubectl -n ${namespace} debug node/${node} --attach --profile=sysadmin --image=${debugImage}`;
  return `${debug} -- ${onceAttached(line)}`;
}

/** Not an ephemeral container of the pod agent, which could never be removed and might not be root. */
function inNewPod(line: string, { node }: PodPlace, { settings }: Evidence): string {
  const { namespace, debugImage = DEFAULT_DEBUG_IMAGE } = settings;
  const overrides = quoted(JSON.stringify({ spec: { nodeName: node, tolerations: [{ operator: 'Exists' }] } }));
  const run = command`kubectl -n ${namespace} run debug$RANDOM --rm --attach --restart=Never --image=${debugImage}`;
  return `${run} --overrides=${overrides} --command -- ${onceAttached(line)}`;
}

/** kubectl misses what a running container has printed before it attached, and no output reads as nothing found. */
const onceAttached = (line: string): string => asProgram(`sleep ${ATTACH_SECONDS}; ${line}`);

/** Finds the pod agent by its environment. The brackets keep the search from finding sudo's copy of this line. */
function inAgentNetwork(line: string, { settings: { podAgent } }: Evidence): string {
  const variable = podAgent ? command`POD_NAME[=]${podAgent}` : 'PATHPROBE_VARIANT[=]pod';
  return `nsenter -n -t $(grep -ls ${variable} /proc/*/environ | cut -d/ -f3 | head -1) ${asProgram(line)}`;
}

const withFiles = (line: string, { files = [] }: HostPlace, root: string): string =>
  [line, ...files.map((file) => shellWord(root + file))].join(' ');

/** One program and its arguments. A line that needs more of a shell than its quoting gets a shell. */
function asProgram(line: string): string {
  const unquoted = line.replace(/'[^']*'|\\'/g, '');
  return PLAIN_WORDS.test(unquoted) ? line : `sh -c ${quoted(line)}`;
}

/** One word, in the quotes that read best. Within double quotes, an interactive shell would expand a "!". */
function quoted(text: string): string {
  if (text.includes("'") && !text.includes('!')) return `"${text.replace(/[$`"\\]/g, '\\$&')}"`;
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
