// The row of live figures, each with its trend since the page was opened.

import {byId, count, fitted, percent, say, theme} from './dom.js';

const keep = 120;
const history = [];

function drawTrend(id, ...lines) {
  const canvas = byId(id), context = fitted(canvas);
  const top = Math.max(...lines.flatMap(line => history.map(line.value))) || 1;
  const x = i => canvas.clientWidth * i / Math.max(1, history.length - 1);
  const y = value => 2 + (canvas.clientHeight - 4) * (1 - value / top);
  context.lineWidth = 1.5;
  context.lineJoin = 'round';
  for (const line of lines) {
    context.beginPath();
    history.forEach((sample, i) => line.value(sample) == null || context.lineTo(x(i), y(line.value(sample))));
    context.strokeStyle = theme(line.colour ?? 'quiet');
    context.setLineDash(line.dashed ? [3, 4] : []);
    context.stroke();
  }
}

// margin is half the width of the 95% Wilson interval of a share of n trials.
function margin(share, n) {
  const z = 1.96;
  return z * Math.sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n);
}

export function showFigures(status) {
  const {live, audit} = status, last = history.at(-1), time = performance.now();
  const rate = last ? Math.max(0, status.points - last.points) * 1000 / (time - last.time) : null;
  history.push({time, rate, points: status.points, labels: status.labels, ...live});
  if (history.length > keep) history.shift();

  const scored = live.error_rate != null;
  say('error', percent(live.error_rate));
  say('baseline', scored ? `labels only ${percent(live.baseline_error_rate)}` : '');
  say('error-detail', scored
    ? `±${(100 * margin(live.error_rate, live.scored)).toFixed(1)} on ${count(live.scored)} labels` +
      (audit.scored ? `; ${percent(audit.error_rate, 0)} on ${count(audit.scored)} random` : '')
    : 'scored as labels arrive');
  say('coverage', percent(live.coverage));
  say('rate', rate == null ? '–' : count(rate));
  say('lag', status.lag ? `${count(status.lag)} messages behind` : 'no lag');
  say('labels', count(status.labels));
  say('points', `for ${count(status.points)} points`);
  say('labels-detail', `${count(status.classes.length)} classes, ${count(status.waiting)} waiting, ${count(status.rejected)} rejected`);

  drawTrend('error-trend', {value: s => s.baseline_error_rate, dashed: true}, {value: s => s.error_rate, colour: 'flame'});
  drawTrend('coverage-trend', {value: s => s.coverage});
  drawTrend('rate-trend', {value: s => s.rate});
  drawTrend('labels-trend', {value: s => s.labels});
}
