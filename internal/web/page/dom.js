// Small helpers for the document. Text reaches it only as text nodes, never as markup.

export const byId = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const detail = text => element('span', {className: 'detail'}, text);

// say leaves unchanged text alone, so that it stays selected and is not read out again.
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// button makes a button whose name tells it from its fellows when they are drawn again.
export const button = (name, onclick, ...children) => element('button', {name, onclick}, ...children);

const drawn = new Map();

// fill replaces a node's children if their data has changed, and reports whether it has.
// The focus stays on the control of the same name or, if that has gone, on the node.
export function fill(id, data, children) {
  const key = JSON.stringify(data), node = byId(id), focused = document.activeElement;
  if (drawn.get(id) === key) return false;
  drawn.set(id, key);
  const hadFocus = node.contains(focused);
  node.replaceChildren(...children(data));
  if (hadFocus) {
    node.tabIndex = -1;
    ([...node.querySelectorAll('[name]')].find(control => control.name === focused.name) ?? node).focus({preventScroll: true});
  }
  return true;
}

// roving makes the controls in a long list one stop for Tab. The arrows move among them.
export function roving(id) {
  const node = byId(id), controls = () => [...node.querySelectorAll('[name]')];
  const steps = {ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1};
  const update = () => {
    const all = controls(), stop = all.includes(document.activeElement) ? document.activeElement : all[0];
    for (const control of all) control.tabIndex = control === stop ? 0 : -1;
  };
  new MutationObserver(update).observe(node, {childList: true});
  node.addEventListener('focusin', update);
  node.addEventListener('keydown', event => {
    if (!steps[event.key]) return;
    event.preventDefault();
    const all = controls();
    all[all.indexOf(document.activeElement) + steps[event.key]]?.focus();
  });
}

// row makes a row of a table. Its cells carry their headings, which a narrow screen shows beside them.
export function row(id, ...cells) {
  const headings = byId(id).closest('table').tHead.rows[0].cells;
  return element('tr', {}, ...cells.map((content, i) => {
    const cell = element('td', {}, ...[content].flat());
    cell.dataset.heading = headings[i].textContent;
    return cell;
  }));
}

export function bar(share) {
  const node = element('span', {className: 'bar'});
  node.style.setProperty('--share', percent(share ?? 0));
  return node;
}

export const count = n => Math.round(n).toLocaleString('en');
export const counted = (n, one, many = one + 's') => `${count(n)} ${n === 1 ? one : many}`;
export const percent = (share, digits = 1) => share == null ? '–' : (100 * share).toFixed(digits) + '%';
