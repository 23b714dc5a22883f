// The recent points of a class, or of a part of the map, to look through and to label many at once.

import {get} from './api.js';
import {chip, classes} from './classes.js';
import {byId, count, detail, element, fill, percent, roving, say} from './dom.js';
import {face} from './faces.js';
import {inFlux} from './outbox.js';
import {lookUp} from './records.js';

const pageLength = 48;
const chosen = new Set();
let filter = {}, rows = [], next, asked = null, problem = '', changed;

export const whenChanged = listener => changed = listener;
export const selected = () => rows.filter(row => chosen.has(row.id));
export const likely = () => [...new Set(rows.map(row => row.guess))].slice(0, 3);

function entry({id, note, label, guess, confidence}) {
  const box = element('input', {type: 'checkbox', name: id, ariaLabel: note || id, onchange: () => {
    chosen[box.checked ? 'add' : 'delete'](id);
    draw();
  }});
  const answer = label ? [chip(label), detail('labelled')] : guess ? [chip(guess), detail(percent(confidence, 0))] : [detail('unknown')];
  return element('label', {}, box, face({id, note}), element('span', {className: 'answer'}, ...answer));
}

function draw() {
  fill('browse-class', [classes, filter], () => [
    ...filter.nodes ? [element('option', {value: '', selected: true, disabled: true}, 'A part of the map')] : [],
    element('option', {value: ''}, 'All classes'),
    ...classes.map(name => element('option', {value: name, selected: name === filter.class}, name)),
  ]);
  fill('browse-rows', rows, all => all.map(entry));
  for (const box of byId('browse-rows').querySelectorAll('input')) box.checked = chosen.has(box.name);
  byId('browse-all').checked = rows.length > 0 && chosen.size === rows.length;
  say('browse-count', `${count(chosen.size)} of ${count(rows.length)} selected`);
  say('browse-state', problem || (asked ? 'Asking the learner…' : rows.length ? '' : 'No recent point is here.'));
  byId('browse-more').hidden = !next || Boolean(asked);
  changed();
}

// The learner may give a short page, or an empty one, so this asks until it has a page's worth.
async function fetchPage(wanted = rows.length + pageLength) {
  const request = asked = get('points', {...filter, ...next && {after: next}, limit: wanted - rows.length});
  problem = '';
  draw();
  const reply = await request.catch(error => ({error: error.message, points: [], next}));
  if (request !== asked) return;
  rows.push(...reply.points.filter(({id}) => !rows.some(row => row.id === id)));
  [next, asked, problem] = [reply.next, null, reply.error];
  if (next && !problem && rows.length < wanted) fetchPage(wanted);
  else draw();
}

// find lists the points of a filter, which may have a class or the map's nodes.
export function find(wanted) {
  [filter, rows, next] = [wanted, [], undefined];
  chosen.clear();
  fetchPage();
}

export const open = () => rows.length || asked ? draw() : find(filter);

export function labelled(done, label) {
  for (const row of done) row.label = label;
  chosen.clear();
  draw();
}

// recheck reads again the labels of the points with the given ids.
export async function recheck(ids) {
  const since = performance.now();
  await Promise.all(rows.filter(({id}) => ids.includes(id)).map(async row => {
    const record = await lookUp(row.id).catch(() => row); // the header reports a lost connection
    if (!record) {
      rows = rows.filter(other => other !== row);
      chosen.delete(row.id);
    } else if (!inFlux(row.id, since)) {
      Object.assign(row, {label: record.label, sources: record.sources});
    }
  }));
  draw();
}

roving('browse-rows');
byId('browse-class').addEventListener('change', ({target: {value}}) => find(value ? {class: value} : {}));
byId('browse-more').addEventListener('click', () => {
  [...byId('browse-rows').querySelectorAll('input')].at(-1)?.focus();
  fetchPage();
});
byId('browse-all').addEventListener('change', ({target}) => {
  chosen.clear();
  if (target.checked) rows.forEach(row => chosen.add(row.id));
  draw();
});
