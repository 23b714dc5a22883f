// Small helpers for the document. Text reaches it only as text nodes, never as markup.

export const byId = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function say(id, text, isProblem = false) {
  byId(id).textContent = text;
  byId(id).classList.toggle('problem', isProblem);
}

const drawn = new Map();

// fill replaces a node's children if their data has changed, so that a poll
// does not take away a button that is being clicked.
export function fill(id, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  byId(id).replaceChildren(...children(data));
}

// fitted sizes a canvas to the screen's pixels and returns a context that draws in CSS pixels.
export function fitted(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, width * devicePixelRatio);
  canvas.height = Math.max(1, height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export const theme = name => getComputedStyle(document.body).getPropertyValue('--' + name);
export const count = n => Math.round(n).toLocaleString('en');
export const percent = (share, digits = 1) => share == null ? '–' : (100 * share).toFixed(digits) + '%';
