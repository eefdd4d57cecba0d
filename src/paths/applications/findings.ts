// The pod agent has already placed these faults and seen them last, so each cause only passes its own on.
import type { Evidence } from '../../engine/evidence.ts';
import type { Cause, Explanation } from '../../engine/explain/cause.ts';
import { local } from '../../engine/explain/commands.ts';
import { shellWord } from '../../util/text.ts';

/** A word that begins with a dash is one of ours: no object's name does. */
const argument = (word: string): string => (/^--?[a-z-]+$/.test(word) ? word : shellWord(word));

export const applicationFindings = (cause: string, { readings }: Evidence): Explanation[] =>
  (readings?.applications ?? [])
    .filter((fault) => fault.cause === cause && !fault.isAccountOnly)
    .map(({ subject, owner, severity, summary, evidence, commands, first, last }) => ({
      subject,
      subjectKind: 'check',
      owner,
      severity,
      summary,
      evidence,
      next: commands.map((words) => local(['kubectl', ...words.map(argument)].join(' '))),
      failed: { first, last },
    }));

export const applicationCause = (name: string): Cause => ({
  name,
  layer: 'applications',
  breaks: undefined,
  traceSymptoms: ['same'],
  // A new agent needs several walks to find it again.
  letsThrough: 'some',
  explain: () => undefined,
  withoutProbes: (evidence) => applicationFindings(name, evidence),
});
