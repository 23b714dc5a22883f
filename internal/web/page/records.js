// What the learner holds of one point.

import {get} from './api.js';

// lookUp returns a point's record, or null if the model has no such point.
export const lookUp = (id, query = {}) => get('lookup', {id, ...query}).catch(error => {
  if (error.status === 404) return null;
  throw error;
});

// printOf hashes a point's values, which tell it from another point with the same id.
export function printOf({note, x, fields}) {
  const text = JSON.stringify([note, x, Object.entries(fields ?? {}).filter(([, value]) => value !== null).sort()]);
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash, 31) + text.charCodeAt(i) | 0;
  return hash;
}

// bestGuess returns the likeliest class and its chance, even if the model abstains.
export function bestGuess({scores}) {
  const [[guess, confidence] = []] = Object.entries(scores ?? {}).sort((a, b) => b[1] - a[1]);
  return {guess, confidence};
}
