// How a point is shown: as a picture if the vectors are images, or else by its note or id.

import {element} from './dom.js';
import {lookUp} from './records.js';

const mostCached = 500;
const vectors = new Map();
let shape = null;

export const pictures = () => shape !== null;

// useImages is given the learner's --image and the width of its points. It takes the image if they agree.
export function useImages(image, width) {
  shape = image.width && image.width * image.height * image.channels === width ? image : null;
}

function vector(id) {
  if (!vectors.has(id)) {
    vectors.set(id, lookUp(id).then(record => record.x));
    if (vectors.size > mostCached) vectors.delete(vectors.keys().next().value);
  }
  return vectors.get(id);
}

function paint(canvas, x) {
  const low = Math.min(0, ...x), span = Math.max(...x) - low || 1;
  const pixels = new ImageData(shape.width, shape.height);
  pixels.data.forEach((_, i) => {
    const channel = i % 4, value = x[(i >> 2) * shape.channels + channel % shape.channels];
    pixels.data[i] = channel === 3 ? 255 : 255 * (value - low) / span;
  });
  canvas.getContext('2d').putImageData(pixels, 0, 0);
}

export function face({id, note, record}) {
  const text = element('span', {className: 'face', dir: 'auto'}, note || id);
  if (!shape) return text;
  const canvas = element('canvas', {className: 'face', width: shape.width, height: shape.height, title: note || id});
  Promise.resolve(record?.x ?? vector(id)).then(x => paint(canvas, x)).catch(() => {
    vectors.delete(id);
    canvas.replaceWith(text);
  });
  return canvas;
}
