import { type Content, html } from './html.ts';
import { safe } from './words.ts';

/** The nodes whose details the serving agent can fetch, and the way from this page to the agent's root. */
export interface KnownNodes {
  names: ReadonlySet<string>;
  root: string;
}

export const NO_NODES: ReadonlySet<string> = new Set();

/** `content` leads to the node's details, if there is a way to them. */
export function toNode(node: string, known: KnownNodes, content: Content = node, classes = 'node'): Content {
  if (!known.names.has(node)) return content;
  const query = new URLSearchParams({ name: node }).toString();
  return html`<a class="${classes}" href="${known.root}node?${query}">${content}</a>`;
}

/** The text, in which every word that is a node's name is a link. */
export function withNodeLinks(text: string, known: KnownNodes): Content {
  return safe(text)
    .split(/(\w(?:[\w.-]*\w)?)/)
    .map((part) => toNode(part, known));
}
