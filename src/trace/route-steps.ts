// A row for each hop of an Ingress or a route, from the outside in.
import { fullName } from '../discovery/objects/fields.ts';
import { hostPort } from '../model/address.ts';
import { requestName } from '../paths/applications/hop-words.ts';
import { frontOf, type HopKind, nameOf, openingOf } from '../paths/applications/hops.ts';
import { certificateFault } from '../paths/applications/verdict-entry.ts';
import { faultInObjects } from '../paths/applications/verdict-service.ts';
import type { HopResult } from '../paths/applications/walk.ts';
import { listOf } from '../util/text.ts';
import type { JudgedWay } from './conclude-route.ts';
import type { TraceStep } from './result.ts';
import type { RouteName } from './target.ts';

const STEP_KINDS: Record<HopKind, TraceStep['kind']> = {
  balancer: 'balancer',
  node_port: 'node_port',
  health_port: 'health_port',
  controller_service: 'vip',
  controller: 'controller',
  name: 'name',
  service: 'vip',
  backend: 'backend',
};

function hopStep(hop: HopResult, isClosed: boolean): TraceStep {
  const { kind, service, pod, node, sent, failed, failure, ms } = hop;
  const name = [pod, node].filter(Boolean).join(' on ') || service;
  const words = failure ? `${failed} of ${sent} failed (${failure.message})` : `${sent} of ${sent} passed`;
  return {
    kind: STEP_KINDS[kind],
    target: hostPort(hop),
    result: sent === 0 || isClosed ? 'info' : failed > 0 ? 'failed' : 'ok',
    ms: ms && Math.round(ms * 100) / 100,
    detail: `${name ? `${name}: ` : ''}${sent === 0 ? 'not tried' : words}`,
  };
}

function certificateSteps({ way, results }: JudgedWay): TraceStep[] {
  const certificate = frontOf(results).find((hop) => hop.certificate)?.certificate;
  if (!certificate || !way.request) return [];
  const fault = certificateFault(way, certificate, Date.now());
  const detail = fault ?? `certificate valid until ${new Date(certificate.expiry).toISOString().slice(0, 10)}`;
  return [{ kind: 'tls', target: way.request.host, result: fault ? 'failed' : 'ok', detail }];
}

export function waySteps(route: RouteName, judged: JudgedWay): TraceStep[] {
  const { way, results, closed, denied } = judged;
  const fault = way.services.map(faultInObjects).find(Boolean);
  const request = way.request ? `${way.request.tls ? 'https' : 'http'}://${requestName(way)} ` : '';
  const services = listOf(way.services.map((service) => `${nameOf(service)}:${service.port}`));
  return [
    {
      kind: 'route',
      target: fullName(route),
      result: fault ? 'failed' : 'ok',
      detail: fault?.words ?? `${request}to ${services}`,
    },
    ...results.map((hop) => hopStep(hop, closed.has(openingOf(hop)) || denied.has(openingOf(hop)))),
    ...certificateSteps(judged),
  ];
}
