// What a person can do to points, and how each act is undone. Every message names the
// label that was seen, so that it cannot overwrite one that was not.

import {model} from './api.js';
import {classes, setClasses} from './classes.js';
import {counted} from './dom.js';
import {discard, events, submit, unsaved} from './outbox.js';
import {source} from './source.js';
import {load, save} from './store.js';

const mostSteps = 50, stepMillis = 3600e3;
// A row is kept without its content, which must go if the point is erased.
const keptOfRow = ['id', 'print', 'label', 'sources', 'suggested', 'verdict', 'guess', 'confidence', 'why'];

// The browser's tabs share one history, as they share a source.
const steps = () => (load('history ' + model) ?? []).filter(step => Date.now() - step.time < stepMillis);
const keep = all => save('history ' + model, all.slice(-mostSteps));
export const lastStep = () => steps().at(-1);

// perform sends the change that plan gives for each row, and keeps its reverse.
function perform(list, rows, topic, outcome, plan) {
  const title = `${rows.length > 1 ? counted(rows.length, 'point') : rows[0].id} ${outcome}`;
  const changes = way => rows.map(row => ({id: row.id, print: row.print, ...plan(row)[way]}));
  const key = submit({model, title, topic, changes: changes('forward')});
  const row = Object.fromEntries(keptOfRow.map(name => [name, rows[0][name]]));
  keep([...steps(), {key, time: Date.now(), list, row, title, topic, changes: changes('back')}]);
}

export function label(list, rows, name) {
  const me = source();
  perform(list, rows, 'labels', `labelled ${name}`, ({id, label: seen = null, sources = []}) => {
    const earlier = sources.filter(vote => vote.source === me);
    return {
      // A correction is confirmed, or the label that it covers would keep it among the suspects.
      forward: {becomes: name, messages: [{id, label: name, source: me, if_label: seen, confirmed: seen !== null}]},
      back: {becomes: seen, messages: [
        {id, label: null, source: me, if_label: name},
        ...earlier.map(vote => ({id, label: vote.label, source: me, given_at: vote.time, confirmed: vote.confirmed})),
      ]},
    };
  });
  setClasses([...classes, name]);
}

const reversible = (message, becomes) => ({forward: {becomes, messages: [message]}, back: {becomes, messages: [{...message, undo: true}]}});

export const confirm = (list, row) => perform(list, [row], 'control', `confirmed as ${row.label}`,
  ({id, label: seen}) => reversible({op: 'confirm', id, if_label: seen}, seen));

export const skip = (list, row) => perform(list, [row], 'control', 'skipped', ({id}) => reversible({op: 'skip', id}));

// undo reverses the last act, and returns its step.
export function undo() {
  const all = steps(), step = all.pop();
  if (!step) return undefined;
  keep(all);
  submit({model, title: `undo of ${step.title}`, topic: step.topic, changes: step.changes, undoes: step.key});
  return step;
}

// cancel drops an act that has not been sent, and its undo if it has one.
export function cancel(key) {
  keep(steps().filter(step => step.key !== key));
  for (const act of unsaved().filter(other => [other.key, other.undoes].includes(key))) discard(act.key);
}

// What failed must not be undone: that would take back a label that another tab gave.
events.addEventListener('done', ({detail: {act, failures}}) => {
  if (!failures.length || act.model !== model) return;
  const applied = change => !failures.some(({id}) => id === change.id);
  keep(steps().map(step => step.key === act.key ? {...step, changes: step.changes.filter(applied)} : step));
  if (!act.changes.some(applied)) cancel(act.key);
});

export const unsavedClasses = () => unsaved().filter(act => act.model === model).flatMap(act => act.changes).map(change => change.becomes).filter(Boolean);
