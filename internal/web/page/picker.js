// The box in which a class is typed. Enter gives a class only if one is marked, and only
// a class that the text leaves no doubt of is marked unasked. So a new class takes a second Enter.

import {get} from './api.js';
import {chip, classes, matching, plain} from './classes.js';
import {byId, detail, element} from './dom.js';

const box = byId('class-box'), menu = byId('class-options');
let options = [], marked = -1, onPick;

function draw() {
  menu.replaceChildren(...options.map(({name, isNew, hint}, i) => element('li', {
    id: 'class-option-' + i, role: 'option', ariaSelected: i === marked,
    onpointerdown: event => event.preventDefault(), // the box keeps the focus
    onclick: event => pick(i, event),
  }, ...isNew ? [`Make a new class “${name}”`] : [chip(name)], detail(i === marked ? 'Enter' : hint ?? ''))));
  menu.hidden = !options.length;
  box.ariaExpanded = options.length > 0;
  box.setAttribute('aria-activedescendant', menu.children[marked]?.id ?? '');
  menu.children[Math.max(marked, 0)]?.scrollIntoView({block: 'nearest'});
}

async function offerSimilar(text) {
  const {similar} = await get('similar', {label: text}).catch(() => ({})); // the header reports a lost connection
  if (!similar || text !== box.value.trim() || options.some(option => option.name === similar)) return;
  options.unshift({name: similar, hint: 'did you mean this?'});
  marked = Math.min(marked, 0);
  draw();
}

function complete() {
  const text = box.value.trim(), names = matching(text), wanted = plain(text);
  const exists = names.some(name => plain(name) === wanted), starting = names.filter(name => plain(name).startsWith(wanted));
  options = [...names.map(name => ({name})), ...text && !exists ? [{name: text, isNew: true}] : []];
  // The number 1 is not short for 12.
  marked = text && (exists || starting.length === 1 && /\D/.test(text)) ? 0 : -1;
  draw();
  if (text && !names.length) offerSimilar(text);
}

export function clearPicker() {
  [box.value, options, marked] = ['', [], -1];
  draw();
}

function pick(i, event) {
  if (onPick(options[i].name, event)) clearPicker();
}

function mark(i) {
  marked = (i + options.length) % options.length;
  draw();
}

box.addEventListener('keydown', event => {
  const {key} = event, completion = options[Math.max(marked, 0)];
  if (event.isComposing) return;
  if (key === 'Enter' && options.length && !event.repeat) {
    if (marked < 0) mark(0);
    else pick(marked, event);
  } else if (key === 'ArrowDown' || key === 'ArrowUp') {
    if (!options.length) complete();
    if (options.length) mark(key === 'ArrowDown' ? marked + 1 : Math.max(marked, 0) - 1);
  } else if (key === 'Tab' && !event.shiftKey && box.value && classes.includes(completion?.name) && completion.name !== box.value) {
    box.value = completion.name;
    complete();
  } else {
    if (key === 'Escape') clearPicker();
    return;
  }
  event.preventDefault();
});
box.addEventListener('input', complete);
box.addEventListener('click', complete);
box.addEventListener('focus', () => box.value && complete());
box.addEventListener('blur', () => {
  [options, marked] = [[], -1];
  draw();
});

// whenPicked sets what is done with a class. It reports whether it took it.
export const whenPicked = handler => onPick = handler;
