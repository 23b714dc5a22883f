// Draws the summary graph on a canvas.

import {markOf} from './classes.js';
import {lightTheme} from './palette.js';

const padding = 24, dimmed = 0.12;
const theme = name => getComputedStyle(document.querySelector('#map-frame'))[name];
const colourOf = name => markOf(name)[lightTheme.matches ? 'light' : 'dark'];

// The corners of each shape, which has about the area of a disc of radius 1.
const corners = {
  square: [[-.9, -.9], [.9, -.9], [.9, .9], [-.9, .9]],
  triangle: [[0, -1.5], [1.35, .9], [-1.35, .9]],
  diamond: [[0, -1.45], [1.1, 0], [0, 1.45], [-1.1, 0]],
};

// layOut places the nodes on a canvas that is not zoomed, and finds where each class is thickest.
export function layOut({nodes, edges}, width, height) {
  // A few strays must not shrink the rest, so they are drawn at the border.
  const axis = (values, size) => {
    const sorted = values.toSorted((a, b) => a - b), strays = Math.floor(values.length / 300);
    const low = sorted[strays], span = sorted.at(-1 - strays) - low;
    return values.map(v => span ? Math.min(Math.max(padding + (size - 2 * padding) * (v - low) / span, 4), size - 4) : size / 2);
  };
  const xs = axis(nodes.map(n => n.x), width), ys = axis(nodes.map(n => -n.y), height);
  const meanSize = nodes.reduce((sum, n) => sum + n.size, 0) / nodes.length || 1;
  const usual = Math.min(6, Math.max(1.3, 0.17 * Math.sqrt(width * height / nodes.length)));
  const places = nodes.map((node, index) => ({
    node, index, x: xs[index], y: ys[index], radius: usual * Math.min(1.9, Math.max(0.6, Math.sqrt(node.size / meanSize))),
  }));
  const groups = [...Map.groupBy(places, p => p.node.class)].sort((a, b) => b[1].length - a[1].length);
  return {
    width, height, places,
    groups: groups.map(([name, members]) => ({name, members, centre: thickest(members)})),
    links: Map.groupBy(edges, ([a, b]) => nodes[a].class === nodes[b].class ? nodes[a].class : undefined),
  };
}

function thickest(members) {
  const sample = members.filter((_, i) => i % Math.ceil(members.length / 100) === 0);
  const spreads = sample.map(p => sample.reduce((sum, q) => sum + Math.sqrt(Math.hypot(p.x - q.x, p.y - q.y)), 0));
  return sample[spreads.indexOf(Math.min(...spreads))];
}

export const onScreen = ({zoom, left, top}, {x, y, radius}) => ({x: left + zoom * x, y: top + zoom * y, radius: radius * zoom ** 0.4});

function trace(context, {x, y, radius}, shape) {
  context.beginPath();
  if (corners[shape]) for (const [dx, dy] of corners[shape]) context.lineTo(x + radius * dx, y + radius * dy);
  else context.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawEdges(context, {places, links}, view, emphasis) {
  context.lineWidth = 0.7;
  for (const [name, edges] of links) {
    context.beginPath();
    for (const ends of edges) {
      const [from, to] = ends.map(end => onScreen(view, places[end]));
      context.moveTo(from.x, from.y);
      context.lineTo(to.x, to.y);
    }
    context.globalAlpha = 0.2 * emphasis(name);
    context.strokeStyle = colourOf(name);
    context.stroke();
  }
}

function drawNodes(context, {places, groups}, view, emphasis) {
  const ringStrength = Math.min(0.95, 150 * view.zoom / places.filter(p => p.node.labelled).length);
  Object.assign(context, {strokeStyle: theme('color'), lineWidth: 1.1});
  for (const {name, members} of groups.toSorted((a, b) => emphasis(a.name) - emphasis(b.name))) {
    const {shape} = markOf(name), strength = emphasis(name);
    context.fillStyle = colourOf(name);
    for (const place of members) {
      const spot = onScreen(view, place);
      context.globalAlpha = strength * (name ? 0.35 + 0.6 * place.node.confidence : 0.8);
      trace(context, spot, shape);
      context.fill();
      if (place.node.labelled) {
        context.globalAlpha = strength * ringStrength;
        trace(context, {...spot, radius: spot.radius + 1.8});
        context.stroke();
      }
    }
  }
}

// drawNames writes each name where its class is thickest, or just beside, as long as there
// is room. Larger classes go first. It returns the names' boxes.
function drawNames(context, {groups, width, height}, view, emphasis) {
  const named = groups.filter(({name}) => name && emphasis(name) === 1), boxes = [];
  const short = groups.every(({name = ''}) => name.length <= 3), size = short ? 15 : 11, tall = size + 4;
  Object.assign(context, {globalAlpha: 1, font: `600 ${size}px ${theme('fontFamily')}`, textAlign: 'center', textBaseline: 'middle'});
  Object.assign(context, {strokeStyle: theme('backgroundColor'), fillStyle: theme('color'), lineWidth: short ? 7 : 3.5, lineJoin: 'round'});
  for (const {name, centre} of named) {
    const spot = onScreen(view, centre), half = Math.max(tall / 2, context.measureText(name).width / 2 + 2);
    const x = Math.min(Math.max(spot.x, half + 1), width - half - 1);
    const y = (short ? [0, -tall] : [-tall, tall]).map(dy => spot.y + dy)
      .find(at => !boxes.some(box => Math.abs(box.x - x) < box.half + half + 8 && Math.abs(box.y - at) < 1.2 * tall));
    if (!(spot.x > 0 && spot.x < width && y > 0 && y < height)) continue;
    boxes.push({name, x, y, half, tall});
    context.strokeText(name, x, y);
    context.fillText(name, x, y);
  }
  return boxes;
}

// paint draws a layout, with all but the highlighted classes faint, and returns the names' boxes.
export function paint(canvas, layout, view, highlighted) {
  const emphasis = name => !highlighted || highlighted.includes(name) ? 1 : dimmed;
  canvas.width = Math.max(1, layout.width * devicePixelRatio);
  canvas.height = Math.max(1, layout.height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  drawEdges(context, layout, view, emphasis);
  drawNodes(context, layout, view, emphasis);
  return drawNames(context, layout, view, emphasis);
}
