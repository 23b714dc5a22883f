// The learner's HTTP API. The token is sent in a header, never kept in a
// cookie, so a browser cannot be led to send it for another site.

import {byId} from './dom.js';

byId('login').addEventListener('close', () => {
  sessionStorage.token = byId('token').value.trim();
  location.reload();
});

async function call(path, options = {}) {
  const headers = sessionStorage.token ? {Authorization: 'Bearer ' + sessionStorage.token} : {};
  const response = await fetch('api/' + path, {...options, headers});
  if (response.status === 401 && !byId('login').open) byId('login').showModal();
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export const get = (topic, query = {}) => call(topic + '?' + new URLSearchParams(query));
export const post = (topic, message = {}) => call(topic, {method: 'POST', body: JSON.stringify(message)});

// poll runs work again and again while the page is visible. Work that stays slow is run
// less often, so that an open page takes little from a busy learner.
export async function poll(interval, work, onError) {
  for (let before = 0; ;) {
    const start = performance.now();
    if (!document.hidden) await work().catch(onError);
    const took = performance.now() - start;
    const pause = Math.min(Math.max(interval, 8 * Math.min(took, before)), 5 * interval);
    before = took;
    await new Promise(resolve => setTimeout(resolve, pause));
  }
}
