import { runTrial } from './trial.ts';

// A child process that runs the trials it is sent, one at a time.

process.on('message', async (id) => {
  try {
    process.send({ ...(await runTrial(id)), timeline: undefined });
  } catch (error) {
    console.error(`Trial ${id} threw:`, error);
    process.exit(2);
  }
});
