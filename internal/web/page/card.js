// The card: one point, what the model makes of it, and why.

import {chip} from './classes.js';
import {byId, detail, element, fill, percent, say} from './dom.js';
import {face, pictures} from './faces.js';

const mostColumns = 64;
let columns = [];

export function useColumns(status) {
  columns = status.columns <= mostColumns ? (status.features ?? []).slice(0, status.columns).map(feature => feature.name) : [];
}

export const suggestion = row => row.suggested || row.guess;

function claim({label, suggested, guess, confidence}) {
  if (label) return ['Labelled ', chip(label), ...suggested && suggested !== label ? [', looks like ', chip(suggested)] : []];
  return guess ? ['Looks like ', chip(guess), ' ', detail(confidence)] : ['Unknown'];
}

function valuesOf({x, fields} = {}) {
  return [...x ? columns.map((name, i) => [name, x[i]]) : [], ...Object.entries(fields ?? {})];
}

function field([name, value], causes) {
  const long = typeof value === 'string' && (value.length > 24 || value.split(' ').length > 2);
  const weighs = causes.some(cause => cause.field === name);
  return element('div', {className: long ? 'long' : weighs ? 'cause' : ''},
    element('dt', {hidden: name === 'note'}, name), element('dd', {dir: 'auto'}, String(value ?? '–')));
}

function showContent({id, note, record, causes = []}) {
  const values = pictures() ? [] : valuesOf(record);
  // A list makes a note of the fields of a point that has none, and a note that is learned from is a field too.
  const shown = {id, note: record ? record.note : note};
  byId('card-face').hidden = values.some(([, value]) => !shown.note || String(value).startsWith(shown.note));
  fill('card-face', [shown, pictures(), Boolean(record)], () => [face({...shown, record})]);
  fill('card-fields', [values, causes], () => values.map(value => field(value, causes)));
  const isWord = cause => typeof record?.fields?.[cause.field] === 'string' && record.fields[cause.field] !== cause.value;
  say('card-causes', causes.length ? 'rests on ' + causes.slice(0, 5).map(cause => isWord(cause) ? `“${cause.value}”` : cause.field).join(', ') : '');
}

function overtaken({label, sources = []}) {
  if (!label) return ['Its label has been taken back since it was shown.'];
  return ['Since it was shown, it has changed. It is labelled ', chip(label), ` by ${sources.at(-1)?.source || 'no named source'}`,
    sources.some(vote => vote.confirmed) ? ', and confirmed.' : '.'];
}

// showCard reports whether the point is another than before.
export function showCard(row) {
  const {id, label, suggested, guess, sources = []} = row;
  const another = fill('card-id', id, () => [`id ${id}`]);
  showContent(row);
  fill('card-claim', {label, suggested, guess, confidence: percent(row.confidence, 0)}, claim);
  const votes = sources.filter(vote => vote.source || sources.length > 1).map(vote => `${vote.source || 'no named source'} says ${vote.label}`);
  say('card-why', [row.why ?? row.verdict, ...votes].filter(Boolean).join(' · '));
  fill('card-neighbors', row.neighbors ?? [], neighbors => neighbors.map(n => element('div', {}, face(n), chip(n.label))));
  fill('overtaken-text', row.overtaken ? [row.record.label, row.record.sources] : null, shown => shown ? overtaken(row.record) : []);
  if (another) byId('card').scrollTop = 0;
  return another;
}
