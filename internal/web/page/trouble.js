// The acts that are not saved yet, and those that failed. Every tab shows them.

import {cancel} from './acts.js';
import {model} from './api.js';
import {byId, count, counted, element, fill, say} from './dom.js';
import {notice} from './messages.js';
import {events, unsaved} from './outbox.js';
import {forget, loadAll, onChange, save} from './store.js';

const prefix = 'failure ', lateMillis = 1500;

const titleOf = act => act.model === model ? act.title : `${act.title}, in ${act.model}`;

function show() {
  const acts = unsaved(), late = acts.length > 0 && Date.now() - acts[0].time > lateMillis;
  const cause = acts[0]?.seq ? 'the first is stored, but the learner has not reached it' : acts[0]?.trouble ?? 'waiting for the learner';
  say('unsaved-count', acts.length ? `${count(acts.length)} unsaved` : '');
  byId('unsaved-count').classList.toggle('problem', late);
  byId('unsaved').hidden = !late;
  say('unsaved-summary', `${counted(acts.length, 'change')} not saved yet: ${cause}.`);
  fill('unsaved-acts', acts.map(act => ({key: act.key, title: titleOf(act), tried: act.tried})), all => all.map(({key, title, tried}) =>
    tried ? element('p', {className: 'notice'}, title) : notice(key, title, 'Discard', () => cancel(key))));
  fill('failed-acts', loadAll(prefix), all => all.map(({key, text}) => notice(key, text, 'Dismiss', () => {
    forget(key);
    show();
  })));
}

events.addEventListener('done', ({detail: {act, failures}}) => {
  if (!failures.length) return;
  const key = prefix + act.key, ids = [...new Set(failures.map(({id}) => id))];
  const part = act.changes.length > 1 ? ` for ${ids.join(', ')}` : '';
  save(key, {key, text: `Not saved${part}: ${act.title}, in ${act.model}. ${failures[0].cause.replace(/^changed: /, 'It had changed: ')}.`});
  show();
});
events.addEventListener('change', show);
onChange(prefix, show);
setInterval(show, 500);
show();
