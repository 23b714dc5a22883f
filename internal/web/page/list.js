// A list of points to go through one at a time: the queue, or the suspects.

import {post} from './api.js';
import {inFlux} from './outbox.js';
import {bestGuess, lookUp, printOf} from './records.js';

const isConfirmed = ({label, sources = []}) => sources.some(vote => vote.confirmed && vote.label === label);

export class List {
  rows = [];
  current = null;
  loaded = false;

  // fetchRows gives the learner's list. The ahead rows after the current one keep their places.
  constructor(fetchRows, ahead) {
    Object.assign(this, {fetchRows, ahead});
  }

  get at() {
    return this.rows.indexOf(this.current);
  }

  move(step) {
    this.current = this.rows.at((this.at + step) % this.rows.length) ?? null;
  }

  remove(row) {
    const at = this.rows.indexOf(row);
    if (at < 0) return;
    this.rows.splice(at, 1);
    if (row === this.current) this.current = this.rows[at] ?? this.rows[0] ?? null;
  }

  restore(row) {
    this.rows = [row, ...this.rows.filter(other => other.id !== row.id)];
    this.current = row;
  }

  // refresh takes the learner's rows. If the list is on show, the current row stays:
  // a key must never land on something that the user has not seen.
  async refresh(onShow) {
    const since = performance.now(), fetched = await this.fetchRows();
    const kept = onShow() && this.current ? this.rows.slice(this.at, this.at + 1 + this.ahead) : [];
    const rows = fetched.filter(({id}) => !inFlux(id, since) && !kept.some(row => row.id === id));
    rows.splice(Math.max(0, this.at), 0, ...kept);
    Object.assign(this, {rows, current: kept[0] ?? rows[0] ?? null, loaded: true});
  }

  // inspect brings a row up to date. It removes one whose point has gone, and sets
  // overtaken on one that someone else has labelled or confirmed.
  async inspect(row) {
    const since = performance.now();
    row.inspected = true;
    const record = await lookUp(row.id);
    if (!record || row.print !== undefined && row.print !== printOf(record)) {
      row.gone = true;
      this.remove(row);
      return;
    }
    const {guess, confidence} = bestGuess(record.now), {note, x, fields} = record;
    const stale = !row.neighbors || !row.label && guess !== row.guess;
    if (confidence > row.confidence + 0.1) row.why = ''; // it may no longer be true
    Object.assign(row, {record, print: printOf(record), guess, confidence});
    if (!inFlux(row.id, since)) {
      row.overtaken = record.label !== row.label || isConfirmed(record) && !isConfirmed(row);
      if (!row.overtaken) row.sources = record.sources;
      else if (row !== this.current) this.remove(row);
    }
    if (stale) {
      const {neighbors, causes} = await post('explain', {note, x, fields});
      Object.assign(row, {causes, neighbors: neighbors.filter(neighbor => neighbor.id !== row.id)});
    }
  }
}
