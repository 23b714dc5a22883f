// The queue and the suspects, and the clicks and keys that label them.

import {get, post} from './api.js';
import {byName, chip, keyOf, meet, tinted} from './classes.js';
import {byId, element, fill, percent, say} from './dom.js';
import {face} from './faces.js';

const listLength = 24, mostButtons = 20, mostNeighbors = 5;
const lists = {
  queries: {items: [], current: null, empty: 'Nothing to label yet. Send the learner some points.'},
  suspects: {items: [], current: null, empty: 'No label is in doubt.'},
};
let tab = 'queries', classes = [];

// Enter does nothing for a moment after the guess on show has changed.
const readingMillis = 400;
let guessChanged = -Infinity;

// Changes are sent one at a time, so that an undo cannot overtake its label.
let sending = Promise.resolve(), changes = 0, unsent = 0;
const undoable = [];

// With many classes, only the likely ones get a button, and letters type a name.
const fewClasses = () => classes.length <= mostButtons;
const suggestion = item => item.suggested || item.guess;

function claim(item) {
  if (item.label) {
    const other = item.suggested && item.suggested !== item.label;
    return ['Labelled ', chip(item.label), ...other ? [', looks like ', chip(item.suggested)] : []];
  }
  return item.guess ? ['Looks like ', chip(item.guess), ' ', element('span', {className: 'detail'}, percent(item.confidence, 0))] : ['Unknown'];
}

function choice(name, item) {
  const key = keyOf(name), button = element('button', {onclick: () => label(name)}, chip(name));
  if (name === item.label) button.append(element('span', {className: 'detail'}, 'keep'));
  if (key && key !== name && fewClasses()) button.append(element('kbd', {}, key));
  button.classList.toggle('suggested', name === suggestion(item));
  return tinted(button, name);
}

function thumbnail(item) {
  const button = element('button', {className: item.flagged ? 'flagged' : '', ariaLabel: item.note || item.id}, face(item));
  button.addEventListener('click', () => select(lists[tab].items.find(other => other.id === item.id)));
  return button;
}

function showChoices(item) {
  const likely = [suggestion(item), item.label, ...item.nearLabels ?? []];
  const offered = new Set([...fewClasses() ? classes : [], ...likely].filter(Boolean));
  fill('choices', [[...offered], likely.slice(0, 2), fewClasses()], ([names]) => names.map(name => choice(name, item)));
}

async function showNeighbors(item) {
  const explained = async () => (await post('explain', {x: (await get('lookup', {id: item.id})).x})).neighbors;
  const near = await (item.neighbors ?? explained().catch(() => []));
  if (lists[tab].current?.id !== item.id) return;
  const shown = (near ?? []).slice(0, mostNeighbors);
  byId('card-neighbors').replaceChildren(...shown.map(n => element('div', {}, face(n), chip(n.label))));
  item.nearLabels = shown.map(n => n.label);
  showChoices(item);
}

function render() {
  const {items, current, empty} = lists[tab];
  say('nothing', empty);
  byId('nothing').hidden = Boolean(current);
  byId('work').hidden = !current;
  if (!current) return;

  say('card-id', `id ${current.id}` + (current.source ? `, from ${current.source}` : ''));
  say('card-why', current.why ?? current.verdict ?? '');
  fill('card-face', {id: current.id, note: current.note}, item => [face(item)]);
  fill('card-claim', current, claim);
  fill('card-neighbors', [tab, current.id, suggestion(current)], () => {
    showNeighbors(current);
    return [];
  });
  showChoices(current);
  fill('upcoming', items.map(({id, note, flagged}) => ({id, note, flagged})), shown => shown.map(thumbnail));
  [...byId('upcoming').children].forEach((button, i) => button.ariaCurrent = items[i] === current);
}

function select(item) {
  lists[tab].current = item ?? null;
  render();
}

function move(step) {
  const {items, current} = lists[tab];
  select(items.at((items.indexOf(current) + step) % items.length));
  byId('upcoming').querySelector('[aria-current=true]')?.scrollIntoView({block: 'nearest'});
}

// reconsider brings the guess for the point on show up to date.
async function reconsider(item) {
  const {now} = await get('lookup', {id: item.id});
  const guess = now.label ?? undefined;
  if (guess !== item.guess && item === lists[tab].current) guessChanged = performance.now();
  meet([guess]);
  if (now.confidence > item.confidence + 0.1) item.why = ''; // it may no longer be true
  Object.assign(item, {guess, confidence: now.confidence});
}

function takeSuggestion() {
  const {current} = lists[tab];
  if (current && performance.now() - guessChanged > readingMillis) label(suggestion(current));
}

// refreshLists fetches both lists. The point on show keeps its place: a key
// must never land on something that the user has not seen.
export async function refreshLists() {
  const asked = changes;
  const replies = await Promise.all(Object.keys(lists).map(topic => get(topic, {limit: listLength})));
  if (unsent || asked !== changes) return;
  Object.entries(lists).forEach(([topic, list], i) => {
    const kept = topic === tab ? list.current : null;
    const items = (replies[i][topic] ?? []).filter(item => item.id !== kept?.id);
    meet(items.flatMap(item => [item.label, suggestion(item)]));
    if (kept) items.splice(list.items.indexOf(kept), 0, kept);
    list.items = items.slice(0, listLength);
    list.current = kept ?? items[0] ?? null;
  });
  render();
  // A point that has left the window keeps the guess that it had.
  if (lists.queries.current) await reconsider(lists.queries.current).then(render, () => {});
}

export function showLabels(status) {
  say('flagged', status.flagged);
  byId('flagged').hidden = !status.flagged;
  classes = status.classes.toSorted(byName);
  fill('class-names', classes, all => all.map(name => element('option', {value: name})));
  render();
}

function send(topic, message, onFailure) {
  changes++;
  unsent++;
  sending = sending.then(() => post(topic, message)).then(receipt => {
    const outcome = receipt.labels?.find(o => o.id === message.id)?.outcome ?? (receipt.controls ? 'confirmed' : 'stored');
    byId('outcome').replaceChildren(`${message.id}: `, ...message.label ? [chip(message.label), ' '] : [], outcome);
    byId('outcome').className = '';
  }, error => {
    say('outcome', `${message.id} was not changed: ${error.message}`, true);
    onFailure();
  }).then(() => {
    changes++;
    unsent--;
    byId('undo').disabled = !undoable.length;
    refreshLists().catch(() => {}); // the status poll reports a lost connection
  });
}

function restore({list, item}) {
  list.items = [item, ...list.items.filter(other => other.id !== item.id)];
  list.current = item;
  render();
}

function label(name) {
  const list = lists[tab], item = list.current;
  if (!item || !name) return;
  const step = {list, item}, at = list.items.indexOf(item);
  list.items.splice(at, 1);
  meet([name]);
  select(list.items[at] ?? list.items[0]);
  if (name === item.label) {
    send('control', {op: 'confirm', id: item.id}, () => restore(step));
    return;
  }
  undoable.push(step);
  send('labels', {id: item.id, label: name, source: byId('source').value}, () => {
    if (undoable.includes(step)) undoable.splice(undoable.indexOf(step), 1);
    restore(step);
  });
}

function undo() {
  const step = undoable.pop();
  if (!step) return;
  const {id, label = null, source} = step.item;
  restore(step);
  send('labels', {id, label, source}, () => undoable.push(step));
}

const typed = byId('new-class');
const commands = new Map([
  ['Enter', takeSuggestion],
  ['ArrowLeft', () => move(-1)],
  ['ArrowRight', () => move(1)],
  ['Backspace', undo],
  ['/', () => typed.focus()],
]);

typed.addEventListener('keydown', ({key, isComposing}) => {
  if (isComposing || key !== 'Enter' && key !== 'Escape') return;
  if (key === 'Enter') label(typed.value.trim());
  typed.value = '';
  typed.blur();
});

document.addEventListener('keydown', event => {
  const {key, target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches('input') || key === 'Enter' && target.matches('button')) return;
  if (event.repeat && !key.startsWith('Arrow')) return;
  const name = fewClasses() && classes.find(candidate => keyOf(candidate) === key.toLowerCase());
  const command = commands.get(key) ?? (name && (() => label(name)));
  if (command) {
    event.preventDefault();
    command();
  } else if (/^[\p{L}\p{N}]$/u.test(key)) {
    typed.focus(); // the key starts the name of a new class
  }
});

// After a click, Enter should take the suggestion and not press that button again.
document.addEventListener('click', ({detail, target}) => detail && target.closest('button')?.blur());
byId('undo').addEventListener('click', undo);
for (const topic of Object.keys(lists)) {
  byId('tab-' + topic).addEventListener('click', () => {
    tab = topic;
    for (const other of Object.keys(lists)) byId('tab-' + other).ariaSelected = other === tab;
    render();
  });
}
