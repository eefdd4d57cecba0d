import { isIP } from 'node:net';
import type { Trace } from '../model/trace.ts';
import { unlessThrown } from '../util/errors.ts';
import { attempt, type RunningProbe } from './attempt.ts';
import type { IcmpMessage } from './icmp-message.ts';
import { sameAddress, ownAddresses } from './ip.ts';

export interface PingAnswer {
  kind: IcmpMessage['kind'];
  source: string;
}

/** Throws when the ping cannot be sent. */
export type SendPing = (hear: (answer: PingAnswer) => void, ttl?: number) => void;

/** By TTL, from 1. */
type Answers = (PingAnswer | undefined)[];

const MOST_HOPS = 12;

/** Sends a ping with each TTL, all at once. */
export async function trace(
  address: string,
  timeoutMs: number,
  open: (current: RunningProbe) => SendPing,
): Promise<Trace> {
  // The addon would send to 0.0.0.0 instead.
  if (!isIP(address)) return { address, reached: false };
  const answers: Answers = Array.from({ length: MOST_HOPS }, () => undefined);
  let reached = false;
  // Whatever ends the attempt, the answers so far are the result.
  await attempt((current) => {
    current.after(timeoutMs, () => current.succeed());
    const send = open(current);
    for (let ttl = 1; ttl <= MOST_HOPS; ttl++) {
      send((answer) => {
        answers[ttl - 1] ??= answer;
        reached ||= answer.kind === 'reply';
        if (isComplete(answers)) current.succeed();
      }, ttl);
    }
    // The address may be further away than the last of those goes.
    send((answer) => (reached ||= answer.kind === 'reply'));
  });
  const lastHop = lastHopOf(answers);
  return { address, ...(lastHop && { lastHop }), reached };
}

/** Whether the path has ended, and every hop before its end has answered. */
const isComplete = (answers: Answers): boolean =>
  answers.find((answer) => answer?.kind !== 'timeExceeded') !== undefined;

function lastHopOf(answers: Answers): Trace['lastHop'] {
  // A router answers several pings when it refuses them or is in a loop. The lowest TTL gives its distance.
  const hopOf = ({ source }: PingAnswer): NonNullable<Trace['lastHop']> => ({
    address: source,
    distance: isOwn(source) ? 0 : answers.findIndex((answer) => answer?.source === source) + 1,
  });
  const refusal = answers.find((answer) => answer?.kind === 'unreachable');
  if (refusal) return hopOf(refusal);
  const routers = answers.flatMap((answer) => (answer?.kind === 'timeExceeded' ? hopOf(answer) : []));
  return routers.sort((a, b) => b.distance - a.distance)[0];
}

const isOwn = (address: string): boolean =>
  (unlessThrown(ownAddresses) ?? []).some((own) => sameAddress(own.address, address));
