import {get, poll} from './api.js';
import {meet} from './classes.js';
import {byId, say} from './dom.js';
import {useImages} from './faces.js';
import {showFigures} from './figures.js';
import {refreshLists, showLabels} from './labelling.js';
import {showMap} from './map.js';
import {refreshSnapshots, showTables} from './tables.js';

let image, version;

function report(text, live) {
  say('connection', text);
  byId('connection').classList.toggle('live', live);
}

const lost = error => report(error instanceof TypeError ? 'cannot reach the learner' : error.message, false);

// follow polls while the model changes, and a little longer, since a label spreads after it is applied.
function follow(interval, refresh) {
  let seen, left = 0;
  poll(interval, async () => {
    if (seen !== version) [seen, left] = [version, 3];
    if (!left) return;
    await refresh();
    left--;
  }, lost);
}

poll(1000, async () => {
  image ??= await get('image');
  const status = await get('status');
  const pictures = useImages(image, status.width), mismatched = image.width && status.width && !pictures;
  document.body.classList.toggle('notes', !pictures);
  document.title = `${status.model} · wick`;
  say('model', status.model);
  report(mismatched ? `--image does not fit points of ${status.width} values` : 'live', !mismatched);
  meet(status.classes);
  showFigures(status);
  showLabels(status);
  showTables(status);

  const first = version === undefined;
  version = `${status.seq} ${status.snapshot}`;
  if (first) {
    follow(1000, async () => showMap(await get('map')));
    follow(3000, refreshLists);
    follow(3000, refreshSnapshots);
  }
}, lost);
