// The token. It is sent in a header, never kept in a cookie, so a browser cannot
// be led to send it for another site.

import {byId, say} from './dom.js';

export function authorization() {
  // A header holds bytes, and fetch throws on any wider character.
  const bytes = String.fromCharCode(...new TextEncoder().encode(sessionStorage.token ?? ''));
  return bytes ? {Authorization: 'Bearer ' + bytes} : {};
}

// askForToken is given the headers that the learner refused.
export function askForToken({Authorization: refused}) {
  if (byId('login').open || refused !== authorization().Authorization) return;
  say('login-problem', refused ? 'The learner refused that token.' : '');
  byId('login').showModal();
  byId('token').select();
}

byId('login').addEventListener('submit', () => sessionStorage.token = byId('token').value.trim());
