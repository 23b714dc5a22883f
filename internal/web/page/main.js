import {unsavedClasses} from './acts.js';
import {get, model, poll, useModel} from './api.js';
import {useColumns} from './card.js';
import {setClasses} from './classes.js';
import {showClasses} from './classtable.js';
import {report, watchStatus} from './connection.js';
import {pictures, useImages} from './faces.js';
import {showFigures} from './figures.js';
import './keys.js';
import {focusCard, inspectCurrent, refreshLists, render} from './labelling.js';
import {showMap} from './map.js';
import {refreshModels, showWelcome} from './models.js';
import {changed, events} from './outbox.js';
import {refreshSnapshots} from './snapshots.js';
import {refreshLabellers, showTables} from './tables.js';
import './trouble.js';

let image, last;

// follow polls while the model changes, and a little longer, since a label spreads after it is applied.
function follow(part, interval, refresh) {
  let seen, left = 0;
  poll(interval, async () => {
    const version = `${last.seq} ${last.snapshot}`;
    if (seen !== version) [seen, left] = [version, 3];
    if (!left) return;
    try {
      await refresh();
      report(part);
      left--;
    } catch (error) {
      report(part, error.message);
    }
  });
}

// keepUp refreshes the lists after acts, one request at a time, so that a quick hand does not empty them.
function keepUp() {
  let waiting = false, queue = Promise.resolve();
  events.addEventListener('done', () => {
    if (waiting) return;
    waiting = true;
    queue = queue.then(() => {
      waiting = false;
      return refreshLists().then(inspectCurrent);
    }).catch(() => {}); // the next poll reports it
  });
}

function start() {
  document.title = `${model} · wick`;
  changed(); // the model is known now
  refreshModels();
  follow('lists', 2000, refreshLists);
  follow('card', 1000, inspectCurrent);
  follow('map', 1000, async () => showMap(await get('map')));
  follow('snapshots', 1000, refreshSnapshots);
  follow('sources', 3000, refreshLabellers);
  keepUp();
}

function show(status) {
  useImages(image, status.width);
  useColumns(status);
  document.body.classList.toggle('pictures', pictures());
  report('problem', status.problem);
  report('image', status.model === image.model && image.width && status.width && !pictures() && `--image does not fit points of ${status.width} values`);
  setClasses([...status.classes, ...unsavedClasses()]);
  showWelcome(status);
  showFigures(status);
  showClasses(status);
  showTables(status);
  render();
}

async function fetchStatus() {
  image ??= await get('image');
  return get('status');
}

poll(10000, refreshModels);
poll(1000, async () => {
  const status = await watchStatus(fetchStatus());
  if (!status) return;
  const before = last;
  // Nothing on the page is of use if another model has taken this one's place.
  if (before && (status.model !== before.model || status.seq < before.seq)) {
    location.reload();
    return;
  }
  last = status;
  useModel(status.model);
  show(status);
  if (!before) start();
  else if (!before.points && status.points) focusCard();
});
