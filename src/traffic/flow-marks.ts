// How an agent knows the flows behind a finding from before its start. An Event holds these marks, and its readers must
// not learn who talks to whom, so they are made with the agents' key and the token.
import { opaque } from '../net/signature.ts';

/** Stands among the marks of a finding about loss. */
export const PARTIAL_MARK = 'partial';

export interface FlowMark {
  destination: string;
  client: string;
  /** Empty where no translation was seen. */
  backend: string;
}

export function markOf(flowKey: string, key = ''): FlowMark {
  const [protocol, client, destination, backend] = flowKey.split(' ');
  const code = (part = ''): string => opaque(key, `${protocol} ${destination} ${part}`);
  return { destination: code(), client: code(client), backend: backend ? code(backend) : '' };
}

export const markText = ({ destination, client, backend }: FlowMark): string =>
  [destination, client, backend].join('.');

export function readMark(text: string): FlowMark {
  const [destination = '', client = '', backend = ''] = text.split('.');
  return { destination, client, backend };
}
