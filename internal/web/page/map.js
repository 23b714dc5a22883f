// The map: what is drawn on it, and what pointing at it does.

import {chip} from './classes.js';
import {byId, count, counted, percent, say} from './dom.js';
import {layOut, onScreen, paint} from './drawing.js';
import {highlighted, onHighlight} from './highlight.js';
import {showPoints} from './labelling.js';
import {lightTheme} from './palette.js';
import {Viewport} from './viewport.js';

const canvas = byId('map'), tip = byId('map-tip'), ring = byId('map-ring');
const reach = 22, mostNodes = 200;
const view = new Viewport(canvas, redraw, open);
let graph = {nodes: [], edges: []}, layout = layOut(graph, 0, 0), names = [], frame = 0;

function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    names = paint(canvas, layout, view, highlighted());
    canvas.ariaLabel = `The map, at ${view.zoom.toFixed(1)} times its size. It names ${names.map(box => box.name).join(', ') || 'no class'}.`;
    say('map-unnamed', names.length < layout.groups.filter(group => group.name).length && !highlighted() ? 'Zoom in for more names.' : '');
    if (canvas.matches(':focus-visible')) point(view.centre);
  });
}

function resize() {
  layout = layOut(graph, canvas.clientWidth, canvas.clientHeight);
  redraw();
}

export function showMap(next) {
  graph = next;
  const reached = graph.nodes.filter(node => node.class).length;
  say('map-detail', `${count(reached)} of ${counted(graph.nodes.length, 'dot')} have a class`);
  resize();
}

const nameAt = ({x, y}) => names.find(box => Math.abs(box.x - x) < box.half && Math.abs(box.y - y) < box.tall / 2)?.name;

// around returns the places within reach, the nearest first.
function around({x, y}) {
  const distance = place => (spot => Math.hypot(spot.x - x, spot.y - y))(onScreen(view, place));
  return layout.places.filter(place => distance(place) < reach).sort((a, b) => distance(a) - distance(b));
}

function describe({node}) {
  return [...node.class ? [chip(node.class), ' ' + percent(node.confidence, 0)] : ['no class'], `, about ${counted(Math.round(node.size), 'point')}`];
}

function point(spot) {
  const name = spot && nameAt(spot), [nearest] = spot ? around(spot) : [];
  ring.hidden = !spot || Boolean(name);
  tip.hidden = !name && !nearest;
  if (spot) Object.assign(ring.style, {left: spot.x + 'px', top: spot.y + 'px', width: 2 * reach + 'px'});
  if (!tip.hidden) tip.replaceChildren(...name ? [chip(name)] : describe(nearest));
}

function open(event, spot) {
  const name = nameAt(spot), nodes = around(spot).slice(0, mostNodes).map(place => place.index);
  if (name) showPoints({class: name}, event);
  else if (nodes.length) showPoints({nodes: nodes.join()}, event);
}

canvas.addEventListener('pointermove', ({offsetX: x, offsetY: y}) => point({x, y}));
canvas.addEventListener('focus', redraw);
for (const type of ['pointerleave', 'blur']) canvas.addEventListener(type, () => point(null));
byId('zoom-in').addEventListener('click', () => view.scale(1.5));
byId('zoom-out').addEventListener('click', () => view.scale(1 / 1.5));
byId('zoom-reset').addEventListener('click', () => view.reset());
new ResizeObserver(resize).observe(canvas);
lightTheme.addEventListener('change', redraw);
onHighlight(redraw);
