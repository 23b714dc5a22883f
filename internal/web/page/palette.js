// The mark of each class, by its place: a colour and, since many colours come close, a shape.

const shapes = ['disc', 'square', 'triangle', 'diamond'];

// Colours are lightness, chroma and hue in OKLCH, for the dark theme.
const colours = [
  [.72, .15, 253], [.80, .15, 65], [.78, .14, 160], [.70, .18, 17], [.72, .14, 295],
  [.89, .15, 98], [.77, .17, 342], [.82, .12, 205], [.83, .19, 130], [.70, .06, 60],
];
const chosenFirst = colours.length;
const grey = [.55, .03, 260];

const candidates = [.6, .67, .74, .81, .88].flatMap(lightness => [.06, .11, .16].flatMap(chroma =>
  Array.from({length: 36}, (_, i) => [lightness, chroma, 10 * i])));

function distance([l1, c1, h1], [l2, c2, h2]) {
  return (l1 - l2) ** 2 + c1 * c1 + c2 * c2 - 2 * c1 * c2 * Math.cos((h1 - h2) * Math.PI / 180);
}

const gaps = candidates.map(candidate => Math.min(...[grey, ...colours].map(other => distance(candidate, other))));

// Each further colour is the candidate that lies farthest from all before it.
function colourAt(place) {
  while (colours.length <= place) {
    const next = candidates[gaps.indexOf(Math.max(...gaps))];
    candidates.forEach((candidate, i) => gaps[i] = Math.min(gaps[i], distance(candidate, next)));
    colours.push(next);
  }
  return colours[place];
}

export const lightTheme = matchMedia('(prefers-color-scheme: light)');

// markAt returns the mark at a place, or that of no class. It has a colour for each theme.
export function markAt(place) {
  const known = place !== undefined, [lightness, chroma, hue] = known ? colourAt(place % candidates.length) : grey;
  return {
    shape: known ? shapes[Math.floor(place / chosenFirst) % shapes.length] : shapes[0],
    dark: `oklch(${lightness} ${chroma} ${hue})`,
    light: `oklch(${(lightness + (known ? -.14 : .18)).toFixed(2)} ${chroma} ${hue})`,
  };
}
