// The classes that the search has found, or that the pointer is on. The map, its key and the table all show them.

import {matching} from './classes.js';
import {byId} from './dom.js';

const search = byId('search'), listeners = [];
let pointed = null;

export const found = () => search.value.trim() ? matching(search.value.trim()) : null;

// highlighted returns the names that stand out, or null if none does.
export const highlighted = () => pointed ?? found();
export const onHighlight = listener => listeners.push(listener);

function point(names) {
  pointed = names;
  for (const listener of listeners) listener();
}

// highlighting makes a control pick out some classes while the mouse or the focus is on it.
export function highlighting(control, ...names) {
  control.addEventListener('pointerenter', () => point(names));
  control.addEventListener('focus', () => point(names));
  for (const type of ['pointerleave', 'blur']) control.addEventListener(type, () => point(null));
  return control;
}

export function searchFor(text) {
  search.value = text;
  point(null);
}

search.addEventListener('input', () => point(null));
