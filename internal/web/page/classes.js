// The classes, and each one's mark and key. Both are given when the class is first
// seen and kept by the browser, so that a key never changes its meaning.

import {model} from './api.js';
import {element} from './dom.js';
import {markAt} from './palette.js';
import {load, save} from './store.js';

const digits = [...'1234567890'], mostButtons = 20;
let given = new Map();

export const byName = new Intl.Collator('en', {numeric: true}).compare;

// classes are those that the model has, or is about to have.
export let classes = [];

// With many classes, only the likely ones get a button, and none has a key.
export const fewClasses = () => classes.length <= mostButtons;

// A number has no other key than itself: the key 1 for the class 10 would be a trap.
function freeKey(name) {
  if (/^\d+$/.test(name)) return digits.find(digit => digit === name);
  const heldBy = holders => digit => holders.some(other => other === digit || given.get(other)?.key === digit);
  const free = digits.filter(digit => !heldBy(classes)(digit));
  return free.find(digit => !heldBy([...given.keys()])(digit)) ?? free[0];
}

export function setClasses(names) {
  classes = [...new Set(names)].sort(byName);
  given = new Map(load('classes ' + model));
  const fresh = classes.filter(name => !given.has(name));
  for (const name of fresh) {
    const key = freeKey(name);
    for (const [other, old] of given) {
      if (old.key === key && !classes.includes(other)) delete old.key;
    }
    given.set(name, {place: given.size, key});
  }
  if (fresh.length) save('classes ' + model, [...given]);
}

// keyOf returns a class's key. A digit that begins another name is no key, so that the name can be typed.
export function keyOf(name) {
  const key = given.get(name)?.key;
  return key && fewClasses() && !classes.some(other => other !== name && other.startsWith(key)) ? key : undefined;
}

export const markOf = name => markAt(given.get(name)?.place);

// plain drops what differs between spellings of one name.
export const plain = name => name.normalize('NFKC').toLowerCase().replace(/[\s_]+|(?<=\p{L})-(?=\p{L})/gu, ' ').trim();

// matching returns the classes that have every word of the text, those that start with it first.
export function matching(text) {
  const wanted = plain(text), words = wanted.split(' ');
  const rank = name => [name === text, plain(name) === wanted, plain(name).startsWith(wanted), true].indexOf(true);
  return classes.filter(name => words.every(word => plain(name).includes(word))).sort((a, b) => rank(a) - rank(b));
}

export function tinted(node, name) {
  const {shape, light, dark} = markOf(name);
  node.style.setProperty('--class', `light-dark(${light}, ${dark})`);
  node.dataset.shape = shape;
  return node;
}

// chip shows a class. A long name may break after an underscore.
export function chip(name) {
  const parts = name.split(/(?<=_)/).flatMap(part => [part, element('wbr')]);
  return tinted(element('bdi', {className: 'class', title: name}, ...parts), name);
}
