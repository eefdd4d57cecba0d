// Why is it broken? Asks every cause about a fault, and takes the one that knows most.
import { hostPort } from '../../model/address.ts';
import { nameCode } from '../../peers/note.ts';
import { ownObservations, type Evidence } from '../evidence.ts';
import { hitsOnlyPods, isInNetwork, nodesOf, type Fault } from '../fault.ts';
import { isEcho } from '../observations.ts';
import { accountsFor, nodesNamed, onNode, type Cause, type Explanation } from './cause.ts';
import { command, onHost, showStatus } from './commands.ts';
import { isApiDown } from './kubectl-reach.ts';

export interface Explained extends Explanation {
  cause: Cause;
}

export interface CauseError {
  cause: string;
  error: unknown;
}

/** Runs the causes so that one that throws spoils nothing but its own answer. */
export class Explainer {
  readonly errors: CauseError[] = [];
  readonly causes: Cause[];
  readonly evidence: Evidence;

  constructor(causes: Cause[], evidence: Evidence) {
    this.causes = causes;
    this.evidence = evidence;
  }

  /** Undefined if the fault needs no finding. */
  explain(fault: Fault): Explained | undefined {
    const isAsked = ({ topic, furtherTopic = topic }: Cause): boolean => [topic, furtherTopic].includes(fault.topic);
    const answers = this.ask((cause) => (isAsked(cause) ? cause.explain(fault, this.evidence) : undefined));
    const best = answers.find(({ cause }) => !answers.some((other) => accountsFor(other.cause, cause.name)));
    if (!best || best.answer === 'harmless') return undefined;
    const explained = { ...best.answer, cause: best.cause };
    return this.asClaimed(explained, fault) ?? explained;
  }

  withoutProbes(faults: Fault[]): Explained[] {
    return this.ask((cause) => cause.withoutProbes?.(this.evidence, faults)).flatMap(({ cause, answer }) =>
      [answer].flat().map((explanation) => ({ ...explanation, cause })),
    );
  }

  private ask<T>(question: (cause: Cause) => T | undefined): { cause: Cause; answer: T }[] {
    return this.causes.flatMap((cause) => {
      try {
        const answer = question(cause);
        return answer === undefined ? [] : [{ cause, answer }];
      } catch (error) {
        if (!this.errors.some((known) => known.cause === cause.name)) this.errors.push({ cause: cause.name, error });
        return [];
      }
    });
  }

  /** Takes a node's word for why probes of it fail, so that one incident has one cause on every node. */
  private asClaimed(explained: Explained, fault: Fault): Explained | undefined {
    const { claims, inventory, settings } = this.evidence;
    const involved = [...nodesOf(fault), ...nodesNamed(explained)].filter((node) => node !== inventory.node);
    for (const { node, causeCode } of claims) {
      if (!involved.includes(node)) continue;
      const cause = this.causes.find(({ name, claim }) => claim && nameCode(name) === causeCode);
      if (!cause || !accountsFor(cause, explained.cause.name)) continue;
      if (cause.layer === 'pod network' && isInNetwork(fault) && !hitsOnlyPods(fault)) continue;
      const echo = ownObservations(this.evidence).find((check) => isEcho(check) && !check.toPod && check.node === node);
      const report = echo && command`curl -sS -m 10 ${hostPort({ address: echo.address, port: settings.httpPort })}`;
      const why = 'its own evidence';
      return {
        ...onNode(node),
        cause,
        ...(fault.symptom === 'slow' && { severity: 'warning' }),
        summary: `${node} reports that ${cause.claim}.`,
        next: [
          report && isApiDown(this.evidence)
            ? onHost(inventory.node, report, why)
            : showStatus(settings.namespace, why, node),
        ],
      };
    }
    return undefined;
  }
}
