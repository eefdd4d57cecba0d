import { runTrial } from './trial.ts';

// A child process that runs the trials it is sent, one at a time.

process.on('message', async ({ id, timelines }) => {
  try {
    const result = await runTrial(id);
    process.send(timelines ? result : { ...result, timeline: undefined });
  } catch (error) {
    console.error(`Trial ${id} threw:`, error);
    process.exit(2);
  }
});
