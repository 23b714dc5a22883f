// Buttons that change the model as a whole. They are never disabled, which would lose the focus.

import {get, post, Refusal, sleep} from './api.js';
import {complain, hold, tell} from './messages.js';

const running = new Set();

// run does one job at a time for each place that shows an outcome. The job returns a sentence.
export async function run(outcome, title, job) {
  if (running.has(outcome)) return;
  running.add(outcome);
  hold(outcome, `${title}: working…`);
  try {
    tell(outcome, await job());
  } catch (error) {
    hold(outcome);
    complain(`${title} ${error instanceof Refusal ? 'failed' : 'may not have been done'}: ${error.message}.`);
  }
  running.delete(outcome);
}

// control sends a control. If that is only queued, it waits, and then asks took whether a status shows its effect.
export const control = (outcome, title, message, took) => run(outcome, title, async () => {
  const {queued, seq} = await post('control', message);
  if (queued) {
    hold(outcome, `${title}: queued until the learner reaches it`);
    let status;
    while (!(status?.seq >= seq)) status = await sleep(500).then(() => get('status')).catch(() => null);
    if (!took(status)) throw new Refusal('the learner has reached it, but it is not in force');
  }
  return `${title}: done`;
});
