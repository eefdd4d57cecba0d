/** Something that the operator must put right. It is printed as one message, with no stack, and the exit code is 2. */
export class OperatorError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

/** Whether it comes, at any depth, from the agent's own want of descriptors or memory. */
export const isShortage = (error: unknown): boolean =>
  error instanceof Error && (['EMFILE', 'ENFILE', 'ENOMEM'].includes(codeOf(error) ?? '') || isShortage(error.cause));

/** For a read whose failure is no news. */
export function unlessThrown<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
