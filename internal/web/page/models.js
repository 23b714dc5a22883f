// The choice of model, and what an empty one says.

import {get, model} from './api.js';
import {byId, element, fill, say} from './dom.js';

export async function refreshModels() {
  const {models} = await get('models').catch(() => ({models: []}));
  const names = [...new Set([...models.map(each => each.model), model].filter(Boolean))].sort();
  byId('welcome-others').hidden = names.length < 2;
  fill('model', [names, model], () => [
    ...model ? [] : [element('option', {selected: true, disabled: true}, 'Choose a model')],
    ...names.map(name => element('option', {selected: name === model}, name)),
  ]);
}

export function showWelcome({points}) {
  document.body.classList.toggle('unfed', !points);
  const url = new URL('api/points?' + new URLSearchParams({model}), location.href);
  say('welcome-file', `ingest --model ${model} data.csv`);
  say('welcome-http', `curl ${sessionStorage.token ? '-H "Authorization: Bearer $WICK_HTTP_TOKEN" ' : ''}'${url}' \\\n` +
    `  -d '{"id": "a1", "fields": {"body": "my card has not come"}}'`);
}

// A key that moves through a closed list changes it at once. If that opened the model,
// the rest of its name would be typed at a card. So keys choose only with Enter.
const list = byId('model');
const choose = () => list.value !== model && location.assign('?' + new URLSearchParams({model: list.value}));
let byKey = false;
for (const type of ['keydown', 'keypress']) {
  list.addEventListener(type, ({key}) => {
    if (key === 'Enter') choose();
    byKey = true;
    setTimeout(() => byKey = false);
  });
}
list.addEventListener('change', () => byKey || choose());
list.addEventListener('blur', () => list.value = model);
