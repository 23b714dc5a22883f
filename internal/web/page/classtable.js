// The classes: the map's key, the table, and which are taken for which.

import {byName, chip, classes, tinted} from './classes.js';
import {bar, button, byId, count, element, fill, percent, roving, row, say} from './dom.js';
import {found, highlighting, onHighlight, searchFor} from './highlight.js';
import {showPoints} from './labelling.js';

let perClass = [], order = {column: 'name', sign: 1};

function classButton(name, ...alsoShown) {
  const control = button(name, event => showPoints({class: name}, event), chip(name));
  return highlighting(Object.assign(control, {className: 'plain'}), name, ...alsoShown);
}

// A figure that is not known yet comes last, whichever way the table is sorted.
function compare(a, b) {
  const {column, sign} = order, [x, y] = [a[column], b[column]];
  if (column === 'name') return sign * byName(x, y);
  return (x === null) - (y === null) || sign * (x - y) || byName(a.name, b.name);
}

function draw() {
  const names = found() ?? classes;
  fill('map-key', names, all => all.map(name => classButton(name)));
  fill('classes', perClass.filter(({name}) => names.includes(name)).sort(compare), all => all.map(c =>
    row('classes', classButton(c.name), count(c.labels), [tinted(bar(c.recall), c.name), percent(c.recall, 0)], percent(c.baseline_recall, 0))));
  say('classes-detail', found() ? `${names.length} of ${classes.length} match` : '');
  byId('search-clear').hidden = !found();
  for (const heading of byId('class-headings').cells) {
    heading.ariaSort = heading.dataset.column !== order.column ? null : order.sign > 0 ? 'ascending' : 'descending';
  }
}

function confusion({label, answer, count: times}) {
  const pair = `${label} ${answer}`, opener = name => Object.assign(classButton(name, label, answer), {name: `${pair} ${name}`});
  return row('confusions', opener(label), opener(answer), count(times));
}

export function showClasses(status) {
  perClass = status.per_class ?? [];
  draw();
  fill('confusions', status.confusions ?? [], all => all.map(confusion));
  byId('no-confusions').hidden = Boolean(status.confusions);
}

for (const heading of byId('class-headings').cells) {
  const {column} = heading.dataset;
  heading.replaceChildren(element('button', {className: 'plain', onclick: () => {
    order = {column, sign: order.column === column ? -order.sign : 1};
    draw();
  }}, heading.textContent));
}
byId('search').addEventListener('keydown', event => {
  const [name] = found() ?? [];
  if (event.key !== 'Enter' || !name) return;
  event.preventDefault();
  showPoints({class: name}, event);
});
byId('search-clear').addEventListener('click', () => {
  searchFor('');
  byId('class-panel').focus();
});
onHighlight(draw);
roving('map-key');
roving('classes');
roving('confusions');
