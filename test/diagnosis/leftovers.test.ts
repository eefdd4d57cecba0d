import { expect, test } from 'vitest';
import { confirmation } from '../../src/diagnosis/pacing.ts';
import { unexplained } from '../../src/diagnosis/rules/leftovers.ts';
import { Tracker } from '../../src/diagnosis/tracker.ts';
import { healthOf } from '../../src/results/health.ts';
import { inventoryOf } from '../support/plan-input.ts';
import { settingsWith } from '../support/settings.ts';

const CHECK = {
  key: 'n1',
  variant: 'pod',
  path: 'node_ip',
  target: 'n1',
  node: 'n1',
  address: '10.1.0.1',
  protocol: 'tcp',
  family: 'ipv4',
  matters: true,
  reason: 'timeout',
};

test.each([
  [{}, 'critical'],
  [{ leaving: true }, 'warning'],
  [{ deleted: true }, 'warning'],
])('unexplained failures on a node that is %o are %s', (status, severity) => {
  const observations = [{ ...CHECK, state: 'down', streak: 8, tried: 0, lost: 0 }];
  const inventory = inventoryOf(5, 'n4', { nodes: [{ name: 'n1', ...status }] });
  expect(unexplained({ inventory, observations }, observations)).toMatchObject([{ severity }]);
});

/** When a fault from 0 to `endsAt`, first probed at `firstProbeAt`, is named. The clock is simulated. */
function namedAt(firstProbeAt, endsAt) {
  const timeout = settingsWith({}).replyTimeout;
  const tracker = new Tracker();
  const attempts = [{ at: firstProbeAt, ok: false }];
  for (let at = firstProbeAt + timeout; at < 60_000; at += confirmation(CHECK).gapMs)
    attempts.push({ at, ok: at >= endsAt });
  for (let now = firstProbeAt + timeout; now < 60_000; now += 100) {
    const observations = [
      {
        ...CHECK,
        ...healthOf(
          attempts.filter(({ at, ok }) => at + (ok ? 0 : timeout) <= now),
          now,
        ),
      },
    ];
    tracker.update(
      unexplained({ inventory: inventoryOf(5, 'n4'), observations }, observations).map((verdict) => ({
        ...verdict,
        symptoms: observations,
      })),
      now,
      now,
    );
    if (tracker.findings().length > 0) return now;
  }
  return Infinity;
}

test('a total failure that fits no cause is named within 20 s, though it began just after a probe', () => {
  expect(namedAt(settingsWith({}).interval, Infinity)).toBeLessThanOrEqual(20_000);
});

test('one that ends after 10 s is not, though it was seen at once', () => {
  expect(namedAt(0, 10_000)).toBe(Infinity);
});
