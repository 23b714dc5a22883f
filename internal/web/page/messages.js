// What became of an act. Good news clears itself; a failure stays until it is dismissed.

import {button, byId, element} from './dom.js';

const newsMillis = 6000;
const timers = new Map();

// hold shows a message until the next one.
export function hold(id, ...content) {
  clearTimeout(timers.get(id));
  byId(id).replaceChildren(...content);
}

export function tell(id, ...content) {
  hold(id, ...content);
  timers.set(id, setTimeout(() => hold(id), newsMillis));
}

export const notice = (name, text, action, onclick) => element('p', {className: 'notice'}, element('span', {}, text), button(name, onclick, action));

export function complain(text) {
  const shown = notice(text, text, 'Dismiss', () => shown.remove());
  byId('failures').append(shown);
}
