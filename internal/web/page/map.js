// The summary graph. A new picture fades in over the old one, so that a label is seen to spread.

import {chip, colourOf, meet} from './classes.js';
import {byId, count, element, fitted, percent, say, theme} from './dom.js';

const canvas = byId('map'), tip = byId('map-tip');
const fadeMillis = 700, padding = 24, mostNames = 24;
let graph = {nodes: [], edges: []}, places = [], fade = 0;

function place(width, height) {
  // A few strays must not shrink the rest, so they are drawn at the border.
  const axis = (values, size) => {
    const sorted = values.toSorted((a, b) => a - b), strays = Math.floor(values.length / 300);
    const low = sorted[strays], span = sorted.at(-1 - strays) - low;
    return values.map(v => span ? Math.min(Math.max(padding + (size - 2 * padding) * (v - low) / span, 4), size - 4) : size / 2);
  };
  const xs = axis(graph.nodes.map(n => n.x), width), ys = axis(graph.nodes.map(n => -n.y), height);
  const meanSize = graph.nodes.reduce((sum, n) => sum + n.size, 0) / graph.nodes.length || 1;
  const usual = Math.min(6, Math.max(1.3, 0.17 * Math.sqrt(width * height / graph.nodes.length)));
  places = graph.nodes.map((node, i) => ({
    node, x: xs[i], y: ys[i], radius: usual * Math.min(1.9, Math.max(0.6, Math.sqrt(node.size / meanSize))),
  }));
}

function disc(context, {x, y}, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawEdges(context) {
  const colour = ([a, b]) => colourOf(graph.nodes[a].class === graph.nodes[b].class ? graph.nodes[a].class : undefined);
  context.globalAlpha = 0.22;
  context.lineWidth = 0.7;
  for (const [style, edges] of Map.groupBy(graph.edges, colour)) {
    context.beginPath();
    for (const [a, b] of edges) {
      context.moveTo(places[a].x, places[a].y);
      context.lineTo(places[b].x, places[b].y);
    }
    context.strokeStyle = style;
    context.stroke();
  }
}

function drawNodes(context) {
  for (const p of places) {
    context.globalAlpha = p.node.class ? 0.25 + 0.7 * p.node.confidence : 0.8;
    context.fillStyle = colourOf(p.node.class);
    disc(context, p, p.radius);
    context.fill();
  }
  const labelled = places.filter(p => p.node.labelled);
  context.globalAlpha = Math.min(0.95, 150 / labelled.length);
  context.strokeStyle = theme('text');
  context.lineWidth = 1.1;
  for (const p of labelled) {
    disc(context, p, p.radius + 1.4);
    context.stroke();
  }
}

// drawNames writes the largest classes' names where each is thickest.
function drawNames(context, width) {
  const groups = [...Map.groupBy(places.filter(p => p.node.class), p => p.node.class)];
  const written = [];
  const size = groups.every(([name]) => name.length <= 3) ? 15 : 11, height = size + 10;
  Object.assign(context, {globalAlpha: 1, font: `600 ${size}px Inter, system-ui, sans-serif`, textAlign: 'center', textBaseline: 'middle', lineWidth: 1});
  for (const [name, members] of groups.sort((a, b) => b[1].length - a[1].length).slice(0, mostNames)) {
    const sample = members.filter((_, i) => i % Math.ceil(members.length / 100) === 0);
    const spread = p => sample.reduce((sum, q) => sum + Math.sqrt(Math.hypot(p.x - q.x, p.y - q.y)), 0);
    const centre = sample.map(p => ({...p, spread: spread(p)})).reduce((a, b) => a.spread <= b.spread ? a : b);
    const text = name.length > 20 ? name.slice(0, 19) + '…' : name, half = Math.max(height / 2, context.measureText(text).width / 2 + 7);
    const x = Math.min(Math.max(centre.x, half + 1), width - half - 1), {y} = centre;
    if (written.some(w => Math.abs(w.x - x) < w.half + half && Math.abs(w.y - y) < height)) continue;
    written.push({x, y, half});
    context.beginPath();
    context.roundRect(x - half, y - height / 2, 2 * half, height, height / 2);
    context.fillStyle = theme('page');
    context.fill();
    context.strokeStyle = context.fillStyle = colourOf(name);
    context.stroke();
    context.fillText(text, x, y + 0.5);
  }
}

function draw(fading) {
  const width = canvas.clientWidth, height = canvas.clientHeight;
  const before = element('canvas'), after = element('canvas');
  fitted(before, width, height).drawImage(canvas, 0, 0, width, height);
  const context = fitted(after, width, height);
  context.fillStyle = theme('panel');
  context.fillRect(0, 0, width, height);
  place(width, height);
  drawEdges(context);
  drawNodes(context);
  drawNames(context, width);

  cancelAnimationFrame(fade);
  const start = performance.now(), screen = fitted(canvas);
  (function step() {
    const progress = fading ? Math.min(1, (performance.now() - start) / fadeMillis) : 1;
    screen.globalAlpha = 1;
    screen.drawImage(before, 0, 0, width, height);
    screen.globalAlpha = progress;
    screen.drawImage(after, 0, 0, width, height);
    if (progress < 1) fade = requestAnimationFrame(step);
  })();
}

export function showMap(next) {
  graph = {nodes: next.nodes ?? [], edges: next.edges ?? []};
  const reached = graph.nodes.filter(node => node.class);
  meet(reached.map(node => node.class));
  byId('map-empty').hidden = graph.nodes.length > 0;
  say('map-detail', graph.nodes.length ? `${count(reached.length)} of ${count(graph.nodes.length)} nodes have a class; ringed ones hold a label` : '');
  draw(!matchMedia('(prefers-reduced-motion)').matches);
}

canvas.addEventListener('pointermove', ({offsetX, offsetY}) => {
  const distance = p => Math.hypot(p.x - offsetX, p.y - offsetY);
  const near = places.filter(p => distance(p) < 14).sort((a, b) => distance(a) - distance(b))[0];
  tip.hidden = !near;
  if (!near) return;
  const {node} = near;
  tip.replaceChildren(...node.class ? [chip(node.class), ' ' + percent(node.confidence, 0)] : ['unknown']);
  Object.assign(tip.style, {left: near.x + 'px', top: near.y + 'px'});
});
canvas.addEventListener('pointerleave', () => tip.hidden = true);
new ResizeObserver(() => draw(false)).observe(canvas);
