import { setTimeout as sleep } from 'node:timers/promises';
import { read } from '../model/schema-parts.ts';
import { reportSchema, type Report } from '../model/report.ts';
import { httpGet, parseJson } from '../net/http.ts';
import { reportText } from '../views/report-text.ts';
import { wrap } from '../views/terminal.ts';
import { verdictLine } from '../views/verdict.ts';
import { LOOPBACK } from './sockets.ts';
import type { World } from './world.ts';

const POLL_MS = 500;
/** How long each state is left standing, to be looked at. */
const SHOW_MS = { start: 15_000, fault: 15_000, mended: 60_000 };
/** The story goes on even if the agents do not say what it expects. */
const PATIENCE_MS = 60_000;

const SHOWN_PATHS = ['service_vip', 'node_ip', 'hairpin', 'dns', 'pod'];

export const say = (words: string): void => void process.stdout.write(`${wrap(words, '==> ').join('\n')}\n`);

const fetchReport = (port: number): Promise<Report | undefined> =>
  httpGet({ address: LOOPBACK, port }, { path: '/v1/report', signal: AbortSignal.timeout(5000), maxBytes: Infinity })
    .then(({ body }) => read(reportSchema, parseJson(body)))
    .catch(() => undefined);

const isHealthy = ({ status, settled }: Report): boolean => status === 'ok' && settled;

const isWhole = ({ missing, agents }: Report): boolean =>
  missing.length === 0 &&
  agents.every(({ checks }) =>
    SHOWN_PATHS.every((path) => checks.some((check) => check.path === path && check.sent >= 2)),
  );

/** Breaks and mends in turn until `signal` aborts. All that it says of the agents is read from the one at `port`. */
export async function tellStory(world: World, port: number, colour: boolean, signal: AbortSignal): Promise<never> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal });

  const watch = async (expected: (report: Report) => boolean): Promise<Report | undefined> => {
    const start = performance.now();
    for (;;) {
      await pause(POLL_MS);
      const report = await fetchReport(port);
      const waited = performance.now() - start;
      if (!(report && expected(report)) && waited < PATIENCE_MS) continue;
      say(
        `After ${Math.round(waited / 1000)} s the verdict is ${report ? verdictLine(report) : 'missing: the agent does not answer'}`,
      );
      return report;
    }
  };
  const show = (report: Report | undefined): void => {
    if (report) process.stdout.write(`\n$ curl ${LOOPBACK}:${port}\n${reportText(report, { colour })}\n`);
  };

  const giveUpAt = performance.now() + PATIENCE_MS;
  for (const { httpPort } of world.agents) {
    while (!(await fetchReport(httpPort)) && performance.now() < giveUpAt) await pause(POLL_MS);
  }
  world.introduce();
  show(await watch((report) => isHealthy(report) && isWhole(report)));
  for (let quiet = SHOW_MS.start; ;) {
    for (const fault of world.faults) {
      say(`Nothing is broken. The next fault comes in ${quiet / 1000} s.`);
      await pause(quiet);
      const mend = await fault.stage();
      say(`Fault: ${fault.story}`);
      show(await watch(({ findings }) => findings.length > 0));
      await pause(SHOW_MS.fault);
      await mend();
      say('Mended.');
      await watch(isHealthy);
      quiet = SHOW_MS.mended;
    }
  }
}
