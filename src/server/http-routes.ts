import { prometheusContentType } from 'prom-client';
import { parseDuration } from '../config/duration.ts';
import { type HistoryFilter, narrowHistory } from '../history/narrow.ts';
import { isNamespaceName, NAMESPACE_RULE } from '../model/namespace.ts';
import type { ClusterReport } from '../model/report.ts';
import type { AgentApi, NodeAnswer } from '../model/agent-api.ts';
import { clusterPage } from '../views/cluster-page.ts';
import { clusterText } from '../views/cluster-text.ts';
import { historyPage } from '../views/history-page.ts';
import { clusterHistoryText, historyText } from '../views/history-text.ts';
import { namespaceReport } from '../views/namespace-report.ts';
import { namespaceText } from '../views/namespace-text.ts';
import { noReport, noReportPage, noReportText } from '../views/no-report.ts';
import { PAGE_POLICY, type PageKind } from '../views/page.ts';
import { reportPage } from '../views/report-page.ts';
import { reportText } from '../views/report-text.ts';
import { verdictLine } from '../views/verdict.ts';

export interface Answer {
  status: number;
  body: string | Buffer;
  headers: Record<string, string>;
}

export type Format = 'text' | 'html' | 'json';

export interface HttpRoute {
  /** Each has its own rate limit. `health` has none, and needs no token. */
  audience: 'health' | 'prometheus' | 'agents' | 'people';
  /** It has no public view: a caller who may not see everything is refused. */
  restricted?: true;
  answer(api: AgentApi, format: Format, query: URLSearchParams): Answer | Promise<Answer>;
}

const FOOTER = 'Every check: /?all   Every node: /cluster   Earlier: /cluster/history';

const typed = (type: string, body: string | Buffer): Answer => ({
  status: 200,
  body,
  headers: { 'content-type': type },
});

export const text = (body: string, status = 200, headers = {}): Answer => ({
  status,
  body,
  headers: { 'content-type': 'text/plain; charset=utf-8', ...headers },
});

const json = (value: object, indent = 0): Answer =>
  typed('application/json', `${JSON.stringify(value, null, indent)}\n`);

const page = (body: string, status = 200): Answer => ({
  status,
  body,
  headers: { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': PAGE_POLICY },
});

/** A cluster's JSON can be a megabyte: callers who share a fan-out share these bytes too. */
const clusterBodies = new WeakMap<ClusterReport, Buffer>();

function clusterJson(cluster: ClusterReport): Answer {
  const body = clusterBodies.get(cluster) ?? Buffer.from(`${JSON.stringify(cluster)}\n`);
  clusterBodies.set(cluster, body);
  return typed('application/json', body);
}

const NO_REPORT_STATUS = { not_in_inventory: 404, busy: 429, silent: 502 };

function withoutAnswer(
  api: AgentApi,
  format: Format,
  kind: PageKind,
  name: string,
  answer: Exclude<NodeAnswer, { outcome: 'answered' }>,
): Answer {
  const status = NO_REPORT_STATUS[answer.outcome];
  const instead = noReport(name, answer);
  if (format === 'json') return { ...json(instead, 2), status };
  if (format === 'html') return page(noReportPage(instead, api.nodeNames(), kind), status);
  return text(noReportText(instead), status);
}

/** The name is only looked up in the inventory. It is never resolved or dialled. */
async function otherNode(api: AgentApi, format: Format, query: URLSearchParams): Promise<Answer> {
  const name = query.get('name') ?? '';
  const answer = await api.node(name);
  if (answer.outcome !== 'answered') return withoutAnswer(api, format, 'other-node', name, answer);
  if (format === 'json') return json(answer.report, 2);
  if (format === 'html') return page(reportPage(answer.report, api.nodeNames(), 'other-node'));
  return text(reportText(answer.report, { all: query.has('all') }));
}

const forPeople = (answer: HttpRoute['answer']): HttpRoute => ({ audience: 'people', answer });
const forAgents = (read: (api: AgentApi, query: URLSearchParams) => object | Promise<object>): HttpRoute => ({
  audience: 'agents',
  restricted: true,
  answer: async (api, _, query) => json(await read(api, query)),
});

/** A route that takes `?namespace=` and `?since=`. One namespace has no page, so a browser gets the text. */
const filtered = (
  answer: (api: AgentApi, format: Format, query: URLSearchParams, filter: HistoryFilter) => Answer | Promise<Answer>,
): HttpRoute =>
  forPeople((api, format, query) => {
    const namespace = query.get('namespace') ?? undefined;
    const sinceMs = parseDuration(query.get('since') ?? '0');
    if (namespace !== undefined && !isNamespaceName(namespace)) return text(`namespace: ${NAMESPACE_RULE}.\n`, 400);
    if (sinceMs === undefined) return text('since: it must be a duration with a unit, such as 90s or 1h30m.\n', 400);
    const filter = { namespace, sinceMs: sinceMs || undefined };
    return answer(api, namespace && format === 'html' ? 'text' : format, query, filter);
  });

const CLUSTER = filtered(async (api, format, query, { namespace }) => {
  const cluster = await api.cluster();
  if (namespace) {
    const report = namespaceReport(namespace, [cluster]);
    return format === 'json' ? json(report, 2) : text(namespaceText(report));
  }
  if (format === 'json') return clusterJson(cluster);
  return format === 'html' ? page(clusterPage(cluster, query, api.nodeNames())) : text(clusterText(cluster));
});

const HISTORY = filtered(async (api, format, query, filter) => {
  const name = query.get('name');
  const answer = name === null ? undefined : await api.nodeHistory(name);
  if (answer && answer.outcome !== 'answered') return withoutAnswer(api, format, 'history', name ?? '', answer);
  const history = narrowHistory(answer?.report ?? api.history(), filter);
  if (format === 'json') return json(history, 2);
  return format === 'html' ? page(historyPage(history, query, api.nodeNames())) : text(historyText(history));
});

const CLUSTER_HISTORY = filtered(async (api, format, query, filter) => {
  const history = narrowHistory(await api.clusterHistory(), filter);
  if (format === 'json') return json(history, 2);
  return format === 'html' ? page(historyPage(history, query, api.nodeNames())) : text(clusterHistoryText(history));
});

const alwaysJson = (route: HttpRoute): HttpRoute => ({
  ...route,
  answer: (api, _, query) => route.answer(api, 'json', query),
});

export const ROUTES = new Map<string, HttpRoute>(
  Object.entries({
    '/': forPeople(async (api, format, query) => {
      const report = await api.report();
      if (format === 'json') return json(report, 2);
      return format === 'html'
        ? page(reportPage(report, api.nodeNames()))
        : text(reportText(report, { all: query.has('all'), footer: FOOTER }));
    }),
    '/node': forPeople(otherNode),
    '/cluster': CLUSTER,
    '/history': HISTORY,
    '/cluster/history': CLUSTER_HISTORY,
    '/verdict': forPeople(async (api) => {
      const report = await api.report();
      return text(`${verdictLine(report)}\n`, report.status === 'ok' || report.status === 'warning' ? 200 : 503);
    }),
    '/v1/report': forPeople(async (api) => json(await api.report(), 2)),
    '/v1/node': alwaysJson(forPeople(otherNode)),
    '/v1/cluster': alwaysJson(CLUSTER),
    '/v1/history': alwaysJson(HISTORY),
    '/v1/cluster/history': alwaysJson(CLUSTER_HISTORY),
    '/v1/recording': {
      audience: 'people',
      restricted: true,
      answer(api) {
        const recording = api.recording();
        return recording ? typed('application/json', recording) : text('This agent keeps no recording.\n', 404);
      },
    },
    '/v1/summary': forAgents((api) => api.summary()),
    '/v1/lead': forAgents((api, query) => api.lead([...query.keys()].join())),
    '/v1/snapshot': forAgents((api) => api.snapshot()),
    '/v1/inventory': forAgents((api) => api.inventory()),
    '/v1/state': forAgents((api) => api.state()),
    '/v1/traffic': forAgents((api, query) => api.traffic([...query.keys()].join())),
    '/v1/check': forAgents((api, query) => api.check([...query.keys()].join())),
    '/v1/handover': forAgents((api, query) => api.handover(query.get('of') ?? '')),
    '/v1/incidents': forAgents((api, query) =>
      api.incidents(query.get('recent') === 'own' ? 'own' : query.has('recent') ? 'recent' : 'all'),
    ),
    '/metrics': { audience: 'prometheus', answer: async (api) => typed(prometheusContentType, await api.metrics()) },
    '/healthz': { audience: 'health', answer: () => text('ok\n') },
    '/readyz': { audience: 'health', answer: (api) => (api.ready() ? text('ok\n') : text('not ready\n', 503)) },
  } satisfies Record<string, HttpRoute>),
);

const FORMATS = new Map<string, Format>([
  ['text/plain', 'text'],
  ['text/html', 'html'],
  ['application/json', 'json'],
]);

/** The named type of the highest quality, or the first of several. Wildcards, as curl sends, get text. */
export function formatFor(accept = ''): Format {
  let best = { format: 'text' as Format, quality: 0 };
  for (const range of accept.toLowerCase().split(',', 20)) {
    const [type = '', ...parameters] = range.split(';').map((part) => part.trim());
    const format = FORMATS.get(type);
    const quality = Number(parameters.find((parameter) => parameter.startsWith('q='))?.slice(2) ?? 1);
    if (format && quality > best.quality) best = { format, quality };
  }
  return best.format;
}
