// Keeps an act off a card that has only just appeared: the second half of a double click,
// an Enter out of habit after a class's key, or a key meant for the card that was there before.

// How long each kind of input is ignored, by what put the card there. A class's key
// may follow an act at once, since a person can read ahead.
const waits = {
  key: {key: 0, enter: 700, click: 500},
  enter: {key: 0, enter: 350, click: 500},
  click: {key: 0, enter: 350, click: 500},
  learner: {key: 700, enter: 700, click: 700},
};
const readyAt = {key: 0, enter: 0, click: 0};

function kindOf(event) {
  if (event.type === 'click') return event.detail ? 'click' : 'enter';
  return event.key === 'Enter' && !event.target.matches('input') ? 'enter' : 'key';
}

// pause makes one kind of input wait, since what it would do has changed.
export function pause(kind, millis = waits.learner[kind]) {
  readyAt[kind] = Math.max(readyAt[kind], performance.now() + millis);
}

// cardChanged is given the input that changed the card, or nothing if the learner did.
export function cardChanged(event) {
  const cause = !event ? 'learner' : event.key === 'Enter' ? 'enter' : kindOf(event);
  for (const [kind, millis] of Object.entries(waits[cause])) pause(kind, millis);
}

export const tooSoon = event => event.detail > 1 || event.timeStamp < readyAt[kindOf(event)];
