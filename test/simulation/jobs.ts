import { fork } from 'node:child_process';

/** Runs the trials in child processes, and gives their results in the order of `ids`. */
export async function runInJobs(ids, jobs, onResult) {
  const results = [];
  let next = 0;
  const job = () =>
    new Promise((resolve, reject) => {
      // Agents make much short-lived garbage, which a larger young generation collects less often.
      const execArgv = [...process.execArgv, '--max-semi-space-size=64'];
      const child = fork(new URL('worker.ts', import.meta.url), { execArgv });
      let index;
      const feed = () => {
        index = next++;
        if (index < ids.length) child.send(ids[index]);
        else child.disconnect();
      };
      child.on('message', (result) => {
        results[index] = result;
        onResult(result);
        feed();
      });
      child.on('exit', (code) => (code === 0 ? resolve() : reject(new Error(`trial ${ids[index]} did not finish`))));
      feed();
    });
  await Promise.all(Array.from({ length: Math.min(jobs, ids.length) }, job));
  return results;
}
