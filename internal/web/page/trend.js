// A small chart of a figure over time, from zero to a round number.

import {byId, element} from './dom.js';

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 5, 10].find(times => times * unit >= value);
}

function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// showTrend draws samples, each a time, a value, and perhaps the low and high of its interval.
export function showTrend(id, samples, format) {
  const known = samples.filter(sample => sample.value != null), span = known.at(-1)?.time - known[0]?.time;
  if (!(span > 0)) {
    byId(id).replaceChildren();
    return;
  }
  const top = roundUp(Math.max(...known.map(sample => sample.high ?? sample.value)) || 1);
  const line = part => known.map(sample => `${(sample.time - known[0].time) / span},${1 - (sample[part] ?? sample.value) / top}`);
  const chart = shape('svg', {viewBox: '0 0 1 1', preserveAspectRatio: 'none'});
  chart.append(shape('polygon', {points: [...line('high'), ...line('low').reverse()].join(' ')}), shape('polyline', {points: line('value').join(' ')}));
  const seconds = Math.round(span / 1000), text = words => element('span', {}, words);
  byId(id).replaceChildren(chart, text(format(top)), text('0'), text(seconds < 120 ? `last ${seconds} s` : `last ${Math.round(seconds / 60)} min`));
}
