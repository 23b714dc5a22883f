// The classes, the snapshots and what the model chose.

import {get, post} from './api.js';
import {byName, chip, tinted} from './classes.js';
import {byId, count, element, fill, percent, say} from './dom.js';

const row = (...cells) => element('tr', {}, ...cells.map(cell => element('td', {}, ...[cell].flat())));

function recall({name, recall}) {
  const bar = tinted(element('span', {className: 'bar'}), name);
  bar.style.setProperty('--share', percent(recall ?? 0));
  return [bar, element('span', {}, percent(recall))];
}

export function showTables(status) {
  fill('classes', (status.per_class ?? []).toSorted((a, b) => byName(a.name, b.name)),
    classes => classes.map(c => row(chip(c.name), count(c.labels), recall(c), percent(c.baseline_recall))));
  fill('chosen', status.chosen ?? [],
    settings => settings.map(({name, value}) => element('div', {}, element('dt', {}, name), element('dd', {}, value))));
}

// act runs a button's request, which returns a sentence about its outcome.
async function act(button, request) {
  button.disabled = true;
  say('snapshot-outcome', 'working…');
  try {
    say('snapshot-outcome', await request());
    await refreshSnapshots();
  } catch (error) {
    say('snapshot-outcome', error.message, true);
  }
  button.disabled = false;
}

function rollbackButton(version) {
  const button = element('button', {}, 'Roll back');
  button.addEventListener('click', () => act(button, async () => {
    await post('control', {op: 'rollback', snapshot: version});
    return `rolled back to ${version}`;
  }));
  return button;
}

export async function refreshSnapshots() {
  fill('snapshots', (await get('snapshots')).snapshots ?? [], snapshots => snapshots.map(s => row(
    element('span', {title: s.declined ?? ''}, s.version + (s.declined ? ' (declined)' : '')), new Date(s.created).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'}),
    count(s.points), count(s.labels), count(s.flagged), percent(s.label_error),
    s.in_use ? element('span', {className: 'in-use'}, 'in use') : rollbackButton(s.version),
  )));
}

byId('rebuild').addEventListener('click', () => act(byId('rebuild'), async () => {
  const {snapshot, adopted, reason} = await post('rebuild');
  return adopted ? `snapshot ${snapshot} is in use` : `snapshot ${snapshot} was declined: ${reason}`;
}));
