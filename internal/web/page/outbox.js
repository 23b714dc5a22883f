// Acts on their way to the learner. The browser keeps each until the learner has applied
// it, so that none is lost with the tab. A model's go one at a time and in order, from
// whichever tab is open, so that an undo cannot overtake its label.
//
// An act is {model, title, topic, changes}. A change is {id, messages}, and may have the
// print of its point and the label that the point is to end with, as becomes.

import {get, model as shown, post, Refusal} from './api.js';
import {lookUp, printOf} from './records.js';
import {forget, load, loadAll, onChange, randomWord, save} from './store.js';

const prefix = 'act ';
// A tab's claim on an act outlasts its longest request, and ends sooner unless the tab crashes.
const claimMillis = 45000;

// events has "change", and "done" with an act and those of its changes that failed.
export const events = new EventTarget();
export const unsaved = () => loadAll(prefix);

const lastSeenUnsaved = new Map();
const sending = new Map(); // by model
let unsavedIds = new Set(), lastTime = 0;

// inFlux reports whether a reply that was asked for at the given time may lack an act on the point.
export const inFlux = (id, since) => unsavedIds.has(id) || lastSeenUnsaved.get(id) >= since;

export function changed() {
  for (const id of unsavedIds) lastSeenUnsaved.set(id, performance.now());
  unsavedIds = new Set(unsaved().filter(act => act.model === shown).flatMap(act => act.changes.map(change => change.id)));
  events.dispatchEvent(new Event('change'));
}

function update(act, changes) {
  Object.assign(act, changes);
  if (load(act.key)) save(act.key, act);
  changed();
}

export function discard(key) {
  forget(key);
  changed();
}

function finish(act, failures) {
  discard(act.key);
  events.dispatchEvent(new CustomEvent('done', {detail: {act, failures}}));
}

// failing returns a failure for each change that check finds a cause for, given its point's record.
async function failing(act, changes, check) {
  const causes = await Promise.all(changes.map(async change => check(change, await lookUp(change.id, {model: act.model}))));
  return changes.map(({id}, i) => ({id, cause: causes[i]})).filter(failure => failure.cause);
}

const gone = (change, record) => (!record || change.print !== undefined && change.print !== printOf(record)) && 'the point is no longer in this model';
const unmet = (change, record) => gone(change, record) ||
  change.becomes !== undefined && change.becomes !== (record.label ?? null) && `the label is now ${record.label ?? 'none'}`;

// refusals lists the changes that a receipt says did nothing.
function refusals(act, changes, {rejected = [], labels = [], controls = []}) {
  const ids = changes.flatMap(change => change.messages.map(() => change.id));
  const lost = {waiting: 'the point is not in this model, and the label waits for it', expired: 'the point has gone'};
  return [
    ...rejected.map(({index, error}) => ({id: ids[index], cause: error})),
    ...labels.map(({id, outcome, error}) => ({id, cause: error ?? lost[outcome]})),
    ...controls.map(({error}, i) => ({id: ids[i], cause: error})),
  ].filter(failure => failure.cause);
}

async function send(act) {
  // Since an act that has waited was made, its point may have been erased or its model replaced.
  const again = act.tried, waited = again || Date.now() - act.time > 2000;
  update(act, {claimed: Date.now(), tried: true});
  const missing = waited ? await failing(act, act.changes, gone) : [];
  const changes = act.changes.filter(change => !missing.some(({id}) => id === change.id));
  if (!changes.length) return finish(act, missing);

  let refused;
  try {
    const receipt = await post(act.topic, changes.flatMap(change => change.messages), {model: act.model});
    if (receipt.queued) return update(act, {seq: receipt.seq, claimed: 0});
    refused = refusals(act, changes, receipt);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refused = changes.map(({id}) => ({id, cause: error.message}));
  }
  if (again) { // an earlier try may be what changed the label
    const doubtful = changes.filter(change => refused.some(({id}) => id === change.id));
    const failed = await failing(act, doubtful, (change, record) => change.becomes === undefined || unmet(change, record));
    refused = refused.filter(({id}) => failed.some(failure => failure.id === id));
  }
  return finish(act, [...missing, ...refused]);
}

// settle finds out what became of a stored act, once the learner has reached it.
async function settle(act) {
  const {seq, lag} = await get('status', {model: act.model});
  if (seq >= act.seq || !lag) finish(act, await failing(act, act.changes, unmet));
}

const release = (act, trouble) => update(act, {claimed: 0, trouble});

async function drainModel(model) {
  if (sending.has(model)) return;
  const first = () => unsaved().find(act => act.model === model);
  let act = first();
  try {
    for (; act && !(Date.now() - act.claimed < claimMillis); act = first()) {
      sending.set(model, act);
      await (act.seq ? settle(act) : send(act));
      if (load(act.key)) break; // it is stored, and holds up the rest
    }
  } catch (error) {
    if (error instanceof Refusal) finish(act, act.changes.map(({id}) => ({id, cause: error.message})));
    else release(act, error.message);
  } finally {
    sending.delete(model);
  }
}

const drain = () => new Set(unsaved().map(act => act.model)).forEach(drainModel);

// submit keeps an act and returns its key.
export function submit(act) {
  const time = lastTime = Math.max(Date.now(), lastTime + 1), key = `${prefix}${time} ${randomWord()}`;
  save(key, {...act, key, time});
  changed();
  drain();
  return key;
}

onChange(prefix, changed);
addEventListener('pagehide', () => sending.forEach(act => release(act, 'the page was closed')));
setInterval(drain, 1000);
changed();
