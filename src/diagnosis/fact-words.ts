import type { InterfaceFacts, RouteFacts } from '../model/facts.ts';
import type { Evidence } from './evidence.ts';

// Facts as lines of evidence. An unknown fact gives no line.

export const routeTo = ({ facts }: Evidence, address: string): RouteFacts | undefined =>
  facts.host?.routes.find((route) => route.address === address);

export const interfaceTo = (evidence: Evidence, address: string): InterfaceFacts | undefined =>
  evidence.facts.host?.interfaces.find(({ name }) => name === routeTo(evidence, address)?.interface);

export function routeLines(evidence: Evidence, address: string): string[] {
  const route = routeTo(evidence, address);
  const { node } = evidence.inventory;
  if (!route) return [];
  if (!route.prefix) return [`${node} has no route to ${address} in its main table`];
  const way = [route.gateway && `via ${route.gateway}`, route.interface && `dev ${route.interface}`]
    .filter(Boolean)
    .join(' ');
  return [
    `${node} routes ${address} by ${route.prefix} ${way}${route.neighbourFailed ? ', and that next hop does not resolve' : ''}`,
  ];
}

export function interfaceErrorLines(evidence: Evidence, address: string): string[] {
  const link = interfaceTo(evidence, address);
  if (!link?.recent || link.recent.errors + link.recent.dropped === 0) return [];
  const { errors, dropped, seconds } = link.recent;
  return [
    `${link.name} on ${evidence.inventory.node} counted ${errors} errors and ${dropped} drops in ${Math.round(seconds)} s`,
  ];
}

export function nodeLines({ inventory }: Evidence, node: string): string[] {
  return inventory.nodes.some(({ name, ready }) => name === node && ready === false)
    ? [`Kubernetes marks ${node} NotReady`]
    : [];
}
