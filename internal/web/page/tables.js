// The sources of evidence, the sources of labels, and what the model chose.

import {get} from './api.js';
import {bar, count, element, fill, percent, row} from './dom.js';

export function showTables({sources = [], chosen = []}) {
  fill('evidence', sources.toSorted((a, b) => b.weight - a.weight),
    all => all.map(s => row('evidence', s.name, [bar(s.weight), percent(s.weight, 0)], percent(s.error_rate))));
  fill('chosen', chosen, all => all.map(({name, value}) => element('div', {}, element('dt', {}, name), element('dd', {}, value))));
}

export async function refreshLabellers() {
  fill('labellers', (await get('sources')).sources, all => all.map(s =>
    row('labellers', s.source || 'no named source', count(s.labels), count(s.flagged), s.compared ? `${count(s.agreed)} of ${count(s.compared)}` : '–')));
}
