// Saves what the timeline shows, in the Trace Event JSON that Perfetto opens.
import { nameOfRoute, wordsForPart } from './account.js';
import { make } from './dom.js';
import { runsIn } from './history.js';

/** @import { Account } from './account.js' */
/** @import { Frame } from './feed.js' */
/** @typedef {{frames: Frame[], from: number, to: number, marked?: Account}} View */

/** @param {View} view */
function eventsOf({ frames, from, to, marked }) {
  /** @type {Map<string, number>} */
  const tracks = new Map();
  /** @type {object[]} */
  const events = [{ ph: 'M', pid: 1, name: 'process_name', args: { name: 'gort' } }];
  /** @type {(track: string, name: string, start: number, end: number, args?: object) => void} */
  const add = (track, name, start, end, args = {}) => {
    if (end < from || start > to) return;
    if (!tracks.has(track)) {
      tracks.set(track, tracks.size + 1);
      events.push({ ph: 'M', pid: 1, tid: tracks.size, name: 'thread_name', args: { name: track } });
    }
    const [first, last] = [Math.max(start, from), Math.min(end, to)].map((time) => Math.round(time - from));
    events.push({ ph: 'X', pid: 1, tid: tracks.get(track), name, ts: first, dur: last - first, args });
  };

  for (const { part, start, end } of marked?.spans ?? []) add(`${marked?.title} ${marked?.id}`, wordsForPart(part), start, end);
  for (const [proc, start, end, route, goroutine, thread, , , endedBy, reason, , , , level] of runsIn(frames)) {
    add(`P${proc}`, nameOfRoute(route), start, end, { goroutine, thread, level, end: reason || endedBy || 'still running' });
  }
  // Slices of one track may not overlap, and these do.
  const busyUntil = /** @type {number[]} */ ([]);
  for (const { bundles, marks, replies } of frames) {
    for (const [proc, start, end, route, runs, busy] of bundles) {
      add(`P${proc}, short runs of ${nameOfRoute(route)}`, `${runs} runs`, start, end, { busy });
    }
    for (const [, time, kind, goroutine] of marks) add(kind, kind, time, time, { goroutine });
    for (const [planned, latency, id] of replies) {
      const free = [...busyUntil, -Infinity].findIndex((time) => time <= planned);
      busyUntil[free] = planned + latency;
      add(`probes ${free + 1}`, 'probe', planned, planned + latency, { id });
    }
  }
  return events;
}

/** @param {View} view */
export function saveView(view) {
  const text = JSON.stringify({ displayTimeUnit: 'ns', traceEvents: eventsOf(view) });
  const link = make('a', {});
  link.href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
  link.download = 'gort-view.json';
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
