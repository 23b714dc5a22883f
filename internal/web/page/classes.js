// Each class's colour and key. Both are given when the class is first seen and
// then kept, so that a key never changes its meaning under the user's finger.

import {element} from './dom.js';

const palette = ['#5aa9ff', '#ffa94d', '#5fd39a', '#ff6b7a', '#b197fc', '#ffe066', '#f783d0', '#3fd8e8', '#a9e34b', '#c9a383'];
const goldenAngle = 137.508;
const colours = new Map();
const keys = new Map();

export const unknownColour = '#566074';
export const colourOf = name => colours.get(name) ?? unknownColour;
export const keyOf = name => keys.get(name);

export function meet(names) {
  const fresh = [...new Set(names)].filter(name => name && !colours.has(name));
  for (const name of fresh) {
    colours.set(name, palette[colours.size] ?? `hsl(${colours.size * goldenAngle % 360} 70% ${60 + colours.size % 3 * 8}%)`);
  }
  // Short names choose first, so that the class 7 has the key 7. A number has no
  // other key: the key 1 for the class 10 would be a trap.
  const taken = new Set(keys.values());
  for (const name of fresh.sort((a, b) => a.length - b.length)) {
    const candidates = name.toLowerCase().match(name.length === 1 ? /[\p{L}\p{N}]/gu : /\p{L}/gu) ?? [];
    const key = candidates.find(c => !taken.has(c));
    if (key) {
      keys.set(name, key);
      taken.add(key);
    }
  }
}

export const byName = new Intl.Collator('en', {numeric: true}).compare;

export function tinted(node, name) {
  node.style.setProperty('--class', colourOf(name));
  return node;
}

export const chip = name => tinted(element('bdi', {className: 'class', title: name}, name), name);
