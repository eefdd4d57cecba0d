// The incidents that pathprobe's own Events say are open: those with a start, and no later end.
import * as v from 'valibot';
import { ownerSchema, type Application } from '../model/application.ts';
import { HANDOVER_LIMITS, type OpenIncident } from '../model/handover.ts';
import type { Inventory } from '../model/inventory.ts';
import { REPORT_LIMITS } from '../model/report.ts';
import { read } from '../model/schema-parts.ts';
import type { SubjectKind } from '../model/terms.ts';
import type { Settings } from '../config/schema.ts';
import { unlessThrown } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { plain } from '../util/text.ts';
import type { ApiClient } from './api/client.ts';
import { statusOf } from './api/errors.ts';
import { reader, search } from './api/lists.ts';
import { inNamespace, text, textsByName } from './objects/fields.ts';

export const OWNER_ANNOTATION = 'pathprobe.io/owner';
export const FLOWS_ANNOTATION = 'pathprobe.io/flows';

const TIMEOUT_MS = 10_000;
const LABEL = 'app.kubernetes.io/name=pathprobe';
const PAGE = { pageSize: 100, enough: 1000 };
const MESSAGE = /^(.*) \((critical|warning) finding (\w{1,64}) of (.{1,600}); run kubectl pathprobe status\)$/;
/** As a finding about slowness puts it. */
const USUAL = /where ([\d.]+) (ms|s) is usual/;

const readEvent = reader(
  'an Event',
  v.object({
    metadata: v.object({ name: v.string(), annotations: textsByName }),
    involvedObject: v.nullish(v.object({ kind: text })),
    source: v.nullish(v.object({ host: text })),
    message: text,
    lastTimestamp: text,
  }),
  ({ metadata, involvedObject, source, message, lastTimestamp }) => ({
    name: metadata.name,
    owner: read(
      ownerSchema,
      unlessThrown((): unknown => JSON.parse(metadata.annotations[OWNER_ANNOTATION] ?? '')),
    ),
    marks: metadata.annotations[FLOWS_ANNOTATION]?.match(/[\w.-]{1,32}/g)?.slice(0, HANDOVER_LIMITS.marks),
    kind: involvedObject?.kind,
    writer: plain(source?.host ?? '', 300),
    message: plain(message ?? '', 1100),
    at: Date.parse(lastTimestamp ?? ''),
  }),
);
type Told = ReturnType<typeof readEvent>;

export interface IncidentQuery {
  client: Pick<ApiClient, 'get'>;
  settings: Pick<Settings, 'namespace' | 'dnsNamespace'>;
  inventory: Inventory;
  /** The name that this install gives to a finding's Events. Another install's are in `default` too. */
  nameOf(incident: OpenIncident): string;
}

export async function readOpenIncidents(query: IncidentQuery): Promise<OpenIncident[]> {
  const { client, settings, inventory } = query;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const params = { labelSelector: LABEL };
  const dnsNamespace = inventory.dns.service?.namespace ?? settings.dnsNamespace;
  const namespaces = [settings.namespace, 'default', dnsNamespace];
  const events: Told[] = [];
  for (const namespace of distinct(namespaces)) {
    const path = inNamespace('/api/v1', namespace, 'events');
    const found = search(client, { path, params }, readEvent, signal, { ...PAGE, keep: () => true });
    // Others can write Events in the other two, so only what must be there is believed.
    const belongs = ({ kind, owner }: Told): boolean =>
      namespace === settings.namespace ||
      (!owner && ((kind === 'Node' && namespace === 'default') || (kind === 'Pod' && namespace === dnsNamespace)));
    events.push(...(await found.catch(noneIfForbidden)).filter(belongs));
  }
  const open = events.flatMap((start) => {
    const incident = incidentOf(start, inventory);
    const name = incident && query.nameOf(incident);
    return incident && start.name === `${name}.start` && isOpen(start, events) ? incident : [];
  });
  return open.slice(0, REPORT_LIMITS.findings);
}

/** Those on an application's own object. Its team can write such Events too. */
export async function readOpenIncidentsOf(
  { namespace, name, subject }: Application,
  client: IncidentQuery['client'],
  signal: AbortSignal,
): Promise<Pick<OpenIncident, 'cause' | 'summary'>[]> {
  const params = { labelSelector: LABEL, fieldSelector: `involvedObject.name=${name}` };
  const query = { path: inNamespace('/api/v1', namespace, 'events'), params };
  const found = search(client, query, readEvent, signal, { ...PAGE, enough: PAGE.pageSize, keep: () => true });
  const events = await found.catch(noneIfForbidden);
  return events.flatMap((start) => {
    const [, summary = '', , cause, about] = MESSAGE.exec(start.message) ?? [];
    return cause && about === subject && isOpen(start, events) ? { cause, summary } : [];
  });
}

const isOpen = ({ name, at }: Told, events: Told[]): boolean =>
  name.endsWith('.start') && !events.some((end) => end.name === name.replace(/start$/, 'end') && end.at >= at);

function noneIfForbidden(error: unknown): Told[] {
  if (statusOf(error) === 403) return [];
  throw error;
}

function incidentOf({ message, kind, writer, at, owner, marks }: Told, inventory: Inventory): OpenIncident | undefined {
  const [, summary = '', severity, cause, subject] = MESSAGE.exec(message) ?? [];
  if (!cause || !subject || Number.isNaN(at)) return undefined;
  const [, usual, unit] = USUAL.exec(summary) ?? [];
  const replica = inventory.dns.replicas.find(({ pod }) => pod === subject);
  return {
    cause,
    subject,
    subjectKind: replica ? 'pod' : kindOf(subject, kind, inventory),
    node: replica?.node,
    severity: severity === 'critical' ? 'critical' : 'warning',
    since: new Date(at).toISOString(),
    summary,
    ...(owner && { owner }),
    ...(marks && { marks }),
    writer,
    usualMs: Number(usual) >= 0 ? Number(usual) * (unit === 's' ? 1000 : 1) : undefined,
  };
}

/** Whatever cannot have an Event on an object of its own has it on the DaemonSet. */
function kindOf(subject: string, objectKind: string | null | undefined, { agents }: Inventory): SubjectKind {
  if (objectKind === 'Pod') return 'pod';
  if (objectKind === 'Node' || agents.some(({ node }) => node === subject)) return 'node';
  if (subject === 'cluster') return 'cluster';
  if (agents.some(({ zone }) => zone === subject)) return 'zone';
  return subject.includes(',') ? 'link' : 'check';
}
