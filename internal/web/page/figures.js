// The row of figures, with their trends since the page was opened, and the choice of precision.

import {control} from './controls.js';
import {button, count, counted, detail, fill, percent, say} from './dom.js';
import {showTrend} from './trend.js';

const mostSamples = 300;
const samples = [];
const compact = new Intl.NumberFormat('en', {notation: 'compact'}).format;
const short = share => `${Number((100 * share).toFixed(1))}%`;

function showEstimate({estimate, live}) {
  say('error', percent(estimate?.error));
  say('interval', estimate ? `${percent(estimate.low)} to ${percent(estimate.high)}` : '');
  say('error-detail', !estimate ? 'It takes more labels to tell.' : live.error_rate == null ? ''
    : `${percent(live.error_rate)} on the last ${counted(live.scored, 'label')}; ${percent(live.baseline_error_rate)} from labels alone`);
}

function precisionButton({precision, coverage, labels_needed: needed}, asked) {
  const name = precision ? short(precision) : 'Any';
  const set = () => control('precision-outcome', precision ? `Precision ${name}` : 'Any precision', {op: 'set', precision},
    status => (status.promise?.precision ?? 0) === precision);
  const share = !precision ? 'all it can' : needed ? `+${count(needed)} labels` : coverage == null ? '–' : `${percent(coverage, 0)} of points`;
  return Object.assign(button(name, set, name, detail(share)), {ariaPressed: precision === asked});
}

function showPrecision({promise, tradeoff, live}) {
  const offered = [{precision: 0}, ...[0.9, 0.95, 0.99].map(precision => ({precision})), ...tradeoff, ...promise ? [promise] : []];
  const distinct = [...new Map(offered.map(each => [each.precision, each])).values()].sort((a, b) => a.precision - b.precision);
  fill('precisions', [distinct, promise?.precision ?? 0], ([all, asked]) => all.map(each => precisionButton(each, asked)));
  say('coverage', live.coverage == null ? '' : `${percent(live.coverage, 0)} of recent points were answered` +
    (live.precision == null ? '' : `, ${percent(live.precision, 0)} rightly`));
}

export function showFigures(status) {
  const {estimate, points, labels} = status, last = samples.at(-1), time = performance.now();
  const rate = last ? Math.max(0, points - last.points) * 1000 / (time - last.time) : null;
  samples.push({time, rate, points, labels, estimate});
  if (samples.length > mostSamples) samples.shift();

  showEstimate(status);
  showPrecision(status);
  say('points', count(points));
  say('rate', `${rate == null ? '–' : count(rate)} a second` + (status.lag ? `; ${counted(status.lag, 'message')} behind` : ''));
  say('labels', count(labels));
  say('labels-detail', [counted(status.classes.length, 'class', 'classes'),
    status.waiting && `${count(status.waiting)} waiting`, status.rejected && `${count(status.rejected)} rejected`].filter(Boolean).join(', '));

  showTrend('error-trend', samples.map(s => ({...s.estimate, time: s.time, value: s.estimate?.error})), short);
  showTrend('rate-trend', samples.map(s => ({time: s.time, value: s.rate})), value => compact(value) + '/s');
  showTrend('labels-trend', samples.map(s => ({time: s.time, value: s.labels})), compact);
}
