// The learner's HTTP API.

import {askForToken, authorization} from './login.js';

// The learner gives up after 30 seconds, and says more of why than a timeout here can.
const patienceMillis = 40000;

// model is the one that the page shows.
export let model = new URLSearchParams(location.search).get('model');
export const useModel = name => model = name;

// A Refusal is the learner's own no. After any other error, a change may or may not have been made.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(topic, query, {patience = patienceMillis, ...options}) {
  const url = `api/${topic}?` + new URLSearchParams({...model && {model}, ...query}), headers = authorization();
  const response = await fetch(url, {...options, headers, signal: AbortSignal.timeout(patience)}).catch(error => {
    throw new Error(error.name === 'TimeoutError' ? 'the learner does not answer' : 'cannot reach the learner');
  });
  const {status, statusText} = response;
  if (status === 401) {
    askForToken(headers);
    throw new Error('the learner needs its token');
  }
  const reply = await response.json().catch(() => null);
  if (!reply || !response.ok && !reply.error) throw new Error(`something in front of the learner answered: ${status} ${statusText}`.trim());
  if ([400, 404, 409, 413].includes(status)) throw new Refusal(reply.error, status);
  if (!response.ok) throw new Error(reply.error);
  return status === 202 ? {...reply, queued: true} : reply;
}

export const get = (topic, query = {}, patience = undefined) => call(topic, query, {patience});

// post's reply has queued set if the message is stored, but no learner has reached it.
export const post = (topic, message = {}, query = {}) => call(topic, query, {method: 'POST', body: JSON.stringify(message)});

export const sleep = millis => new Promise(resolve => setTimeout(resolve, millis));

// poll runs work again and again while the page is visible. Work that stays slow is run
// less often, so that an open page takes little from a busy learner.
export async function poll(interval, work) {
  for (let before = 0; ;) {
    const start = performance.now();
    if (!document.hidden) await work();
    const took = performance.now() - start;
    await sleep(Math.min(Math.max(interval, 8 * Math.min(took, before)), 5 * interval));
    before = took;
  }
}
