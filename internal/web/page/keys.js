// The keys. Only a digit gives a class at once: a letter always starts typing a name.
// Enter, Space and Backspace act only while the labelling panel itself has the focus.

import {classes, keyOf} from './classes.js';
import {byId} from './dom.js';
import {accept, focusCard, give, move, skip, undo} from './labelling.js';

const panel = byId('label-panel'), box = byId('class-box');
const scrollStep = 60;
const commands = new Map([
  ['Enter', accept],
  [' ', skip],
  ['Backspace', undo],
  ['ArrowLeft', event => move(-1, event)],
  ['ArrowRight', event => move(1, event)],
  ['ArrowUp', () => byId('card').scrollBy(0, -scrollStep)],
  ['ArrowDown', () => byId('card').scrollBy(0, scrollStep)],
]);

function inSight() {
  const {top, bottom} = byId('work').getBoundingClientRect(), middle = (top + bottom) / 2;
  return middle > 0 && middle < innerHeight;
}

function toCard() {
  focusCard();
  panel.scrollIntoView({block: 'nearest'});
}

function commandFor({key, target}) {
  if (key === 'Escape' || key === 'Enter' && target.id === 'source') return toCard;
  if (target.matches('input:not([type=checkbox]), select')) return undefined;
  if (key === '/') return () => box.focus();
  const name = classes.find(each => keyOf(each) === key);
  // On the panel's buttons, Enter and Space press the button.
  const inPanel = target === panel || panel.contains(target) && !['Enter', ' '].includes(key);
  const command = name ? event => give(name, event) : inPanel && commands.get(key);
  return command && !inSight() ? toCard : command;
}

document.addEventListener('keydown', event => {
  const {key, target} = event;
  if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey || byId('login').open) return;
  const command = commandFor(event);
  if (command) {
    event.preventDefault();
    if (!event.repeat || key.startsWith('Arrow')) command(event);
  } else if (/^[\p{L}\p{N}]$/u.test(key) && !target.matches('input:not([type=checkbox]), select')) {
    box.focus();
  }
});

// After a click in the panel, or on nothing, the keys are the card's again.
document.addEventListener('click', ({detail, target}) => {
  const focused = document.activeElement, onButton = panel.contains(focused) && (target.closest('button') || !focused.matches('input, select'));
  if (detail && (focused === document.body || onButton)) focusCard();
});
byId('login').addEventListener('close', focusCard);
focusCard();
