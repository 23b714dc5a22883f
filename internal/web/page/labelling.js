// The labelling panel: its tabs, its buttons and what they do.

import * as acts from './acts.js';
import {get} from './api.js';
import * as browse from './browse.js';
import {showCard, suggestion} from './card.js';
import {chip, classes, fewClasses, keyOf, tinted} from './classes.js';
import {button, byId, detail, element, fill, say} from './dom.js';
import {face} from './faces.js';
import {List} from './list.js';
import {tell} from './messages.js';
import {events} from './outbox.js';
import {cardChanged, pause, tooSoon} from './pace.js';
import {clearPicker, whenPicked} from './picker.js';
import {source} from './source.js';
import {onChange} from './store.js';

const queueLength = 16, mostSuspects = 50, inspectedAhead = 2;
const inDoubt = row => ['likely wrong', 'doubtful', 'sources disagree'].includes(row.verdict);
const lists = {
  queries: new List(async () => (await get('queries', {limit: queueLength, source: source()})).queries, inspectedAhead),
  suspects: new List(async () => (await get('suspects', {limit: mostSuspects})).suspects.filter(inDoubt), 0),
};
const empty = {queries: 'Nothing to label just now.', suspects: 'No label is in doubt.'};
const tabs = [...Object.keys(lists), 'browse'];
let tab = 'queries';

export const focusCard = () => byId('label-panel').focus({preventScroll: true});
const current = () => lists[tab]?.current;

function choice([name, key], row) {
  const control = button(name, event => give(name, event), chip(name));
  if (name === row?.label) control.append(detail('keep'));
  if (key && key !== name) control.append(element('kbd', {}, key));
  control.classList.toggle('suggested', Boolean(row) && name === suggestion(row));
  return tinted(control, name);
}

function showChoices(row, event) {
  const likely = row ? [suggestion(row), row.label, ...Object.keys(row.record?.now.scores ?? {})] : browse.likely();
  const offered = [...new Set([...fewClasses() ? classes : [], ...likely].filter(Boolean))];
  const before = [...byId('choices').children].map(control => control.name);
  if (!event && before.some((name, i) => name !== offered[i])) pause('click');
  fill('choices', [offered.map(name => [name, keyOf(name)]), likely.slice(0, 2)], ([all]) => all.map(each => choice(each, row)));
}

function thumbnail(row) {
  const control = button(row.id, event => {
    lists[tab].current = lists[tab].rows.find(({id}) => id === row.id);
    render(event);
  }, face(row));
  return Object.assign(control, {className: row.flagged ? 'flagged' : '', ariaLabel: row.note || row.id, tabIndex: -1});
}

function showRow(list, event) {
  const row = list.current, suggested = byId('choices').querySelector('.suggested')?.name, first = !byId('card-id').textContent;
  if (showCard(row)) {
    if (!first) cardChanged(event);
    clearPicker();
  } else if (!event && suggested !== suggestion(row)) {
    pause('enter');
  }
  fill('upcoming', list.rows.map(({id, note, record, flagged}) => ({id, note: note ?? record?.note, flagged})), rows => rows.map(thumbnail));
  [...byId('upcoming').children].forEach((control, i) => control.ariaCurrent = i === list.at);
  const strip = byId('upcoming'), shown = strip.children[list.at];
  if (event) strip.scrollTo(shown.offsetLeft, shown.offsetTop);
  list.rows.slice(list.at, list.at + 1 + inspectedAhead).filter(each => !each.inspected).forEach(each => inspect(list, each));
}

// render is given the input that led to it, if any did.
export function render(event) {
  const list = lists[tab], row = current(), step = acts.lastStep(), suspects = lists.suspects.rows.length;
  for (const each of tabs) byId('tab-' + each).ariaSelected = each === tab;
  say('flagged', suspects < mostSuspects ? String(suspects || '') : mostSuspects + '+');
  say('nothing', !list || row ? '' : list.loaded ? empty[tab] : 'Asking the learner…');
  byId('card').hidden = byId('upcoming').hidden = !row;
  byId('browse').hidden = Boolean(list);
  byId('overtaken').hidden = !row?.overtaken;
  byId('answers').hidden = Boolean(list) && (!row || Boolean(row.overtaken));
  byId('skip').hidden = byId('card-keys').hidden = !row || Boolean(row.overtaken);
  byId('undo').ariaDisabled = !step;
  say('undo-what', step?.title ?? '');
  if (row) showRow(list, event);
  showChoices(row, event);
}

async function inspect(list, row) {
  const shown = row === current();
  await list.inspect(row).catch(() => {}); // the header reports a lost connection, and the next refresh tries again
  if (shown && row.gone) tell('outcome', `${row.id} is no longer in this model.`);
  render();
}

// inspectCurrent checks the point on show, and those that are about to be.
export async function inspectCurrent() {
  const list = lists[tab];
  if (list?.current) await Promise.all(list.rows.slice(list.at, list.at + 1 + inspectedAhead).map(row => inspect(list, row)));
}

export async function refreshLists() {
  await Promise.all(Object.entries(lists).map(async ([name, list]) => {
    await list.refresh(() => name === tab);
    render();
  }));
}

// ready reports whether an input may act on the card, and says why not.
function ready(event) {
  const obstacle = current()?.overtaken ? 'Nothing was done: this point has changed.'
    : tooSoon(event) && 'Nothing was done: the card had only just changed.';
  if (obstacle && !(event.detail > 1)) tell('outcome', obstacle);
  return !obstacle;
}

function next(event) {
  lists[tab].remove(current());
  cardChanged(event);
  render(event);
}

// give labels what is on show, and reports whether it has.
export function give(name, event) {
  const row = current(), rows = lists[tab] ? [row].filter(Boolean) : browse.selected();
  if (!lists[tab] && !rows.length) tell('outcome', 'Select some points first.');
  if (!rows.length || !ready(event)) return false;
  if (name === row?.label) acts.confirm(tab, row);
  else acts.label(tab, rows, name);
  if (row) {
    next(event);
  } else {
    browse.labelled(rows, name);
    render(event);
  }
  // A button that was pressed keeps the focus, so that Enter does not come to mean something else.
  if (!event.target.closest('button')) focusCard();
  return true;
}

export function accept(event) {
  const row = current();
  if (row?.overtaken && !tooSoon(event)) {
    next(event);
    focusCard();
  } else if (row && suggestion(row)) {
    give(suggestion(row), event);
  }
}

export function skip(event) {
  if (!current() || !ready(event)) return;
  if (tab === 'suspects') {
    move(1, event);
    return;
  }
  acts.skip(tab, current());
  next(event);
}

export function move(step, event) {
  lists[tab]?.move(step);
  render(event);
}

export function undo(event) {
  const step = !(event.detail > 1) && acts.undo();
  if (!step) return;
  lists[step.list]?.restore(step.row);
  showTab(step.list, event);
}

function showTab(name, event) {
  tab = name;
  render(event);
  if (name === 'browse') browse.open();
  else inspectCurrent();
}

// showPoints opens the points of a class, or of some of the map's nodes.
export function showPoints(filter, event) {
  browse.find(filter);
  showTab('browse', event);
  focusCard();
  byId('label-panel').scrollIntoView({block: 'nearest'});
}

whenPicked(give);
browse.whenChanged(render);
for (const name of tabs) byId('tab-' + name).addEventListener('click', event => showTab(name, event));
byId('undo').addEventListener('click', undo);
byId('skip').addEventListener('click', skip);
byId('overtaken-next').addEventListener('click', accept);
byId('overtaken-change').addEventListener('click', event => {
  const row = current(), {label, sources} = row.record;
  Object.assign(row, {label, sources, overtaken: false, why: ''});
  cardChanged(event);
  render(event);
  focusCard();
});
onChange('history', render);
events.addEventListener('done', ({detail: {act, failures}}) => {
  if (!failures.length) tell('outcome', `Saved: ${act.title}`);
  browse.recheck(act.changes.map(change => change.id));
});
