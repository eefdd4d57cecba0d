import type { Check } from '../../model/check.ts';

/** Every field of `T`, also those that it may lack. */
type EveryField<T> = { [Key in keyof Required<T>]: T[Key] };

/** Checks are read many times a second, and V8 reads objects far faster if all have the same fields in the same order. */
export const inOneShape = (check: Check): EveryField<Check> => ({
  id: check.id,
  path: check.path,
  target: check.target,
  node: check.node,
  role: check.role,
  instance: check.instance,
  address: check.address,
  port: check.port,
  protocol: check.protocol,
  family: check.family,
  probe: check.probe,
  firstAddressOnly: check.firstAddressOnly,
  mustFail: check.mustFail,
  timeoutMs: check.timeoutMs,
  intervalMs: check.intervalMs,
  leastIntervalMs: check.leastIntervalMs,
  cron: check.cron,
  budget: check.budget,
  turn: check.turn,
  awaitsLateAnswer: check.awaitsLateAnswer,
  listedAt: check.listedAt,
  replicas: check.replicas,
  heavy: check.heavy,
  slowAfterMs: check.slowAfterMs,
  use: check.use,
  graceUntil: check.graceUntil,
  deniedBy: check.deniedBy,
});
