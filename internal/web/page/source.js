// The name that labels carry. Each browser has its own, so that the learner gives it its own points.

import {byId} from './dom.js';
import {load, onChange, randomWord, save} from './store.js';

const box = byId('source');

export function source() {
  if (!load('source')) save('source', 'page-' + randomWord());
  return load('source');
}

const show = () => box.value = source();

box.addEventListener('input', () => box.value.trim() && save('source', box.value.trim()));
box.addEventListener('blur', show);
onChange('source', show);
show();
