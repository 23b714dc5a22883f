// The snapshots, and the buttons that make one and return to one.

import {get, post} from './api.js';
import {control, run} from './controls.js';
import {button, byId, count, detail, fill, percent, row} from './dom.js';

function rollbackButton({version, in_use: inUse}) {
  const rollBack = () => control('snapshot-outcome', `Rollback to ${version}`, {op: 'rollback', snapshot: version}, status => status.snapshot === version);
  return Object.assign(button(version, inUse ? null : rollBack, inUse ? 'in use' : 'Roll back'), {ariaDisabled: inUse});
}

export async function refreshSnapshots() {
  fill('snapshots', (await get('snapshots')).snapshots, all => all.map(s => row('snapshots',
    [String(s.version), ...s.declined ? [' ', Object.assign(detail('declined'), {title: s.declined})] : []],
    new Date(s.created).toLocaleString([], {month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit'}),
    count(s.points), count(s.labels), count(s.flagged), percent(s.label_error), rollbackButton(s))));
}

byId('rebuild').addEventListener('click', () => run('snapshot-outcome', 'Rebuild', async () => {
  const {snapshot, adopted, reason} = await post('rebuild');
  return adopted ? `Snapshot ${snapshot} is in use` : `Snapshot ${snapshot} was declined: ${reason}`;
}));
