// The header's word on whether what the page shows is current.

import {byId, counted, say} from './dom.js';

const silenceMillis = 3000;
const troubles = new Map();

function show() {
  const [trouble] = troubles.has('status') ? [troubles.get('status')] : troubles.values();
  say('connection', trouble ?? 'live');
  document.body.classList.toggle('live', !trouble);
  document.body.classList.toggle('stale', troubles.has('status'));
  byId('connection').title = [...troubles.values()].join('\n');
}

// report sets or, given nothing, clears the trouble with one part of the page.
export function report(part, trouble) {
  if (trouble) troubles.set(part, trouble);
  else troubles.delete(part);
  show();
}

let heard = performance.now();

// watchStatus reports a request for the status that fails, or is only slow to answer.
export async function watchStatus(request) {
  const silence = () => report('status', `no answer for ${counted(Math.round((performance.now() - heard) / 1000), 'second')}`);
  const timer = setInterval(silence, silenceMillis);
  if (!troubles.has('status')) heard = performance.now();
  try {
    const status = await request;
    report('status');
    return status;
  } catch (error) {
    report('status', error.message);
    return null;
  } finally {
    clearInterval(timer);
  }
}
