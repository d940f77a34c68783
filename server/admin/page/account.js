// A request's account, as the page shows it: from the flight recorder, or from a probe's reply.
import { MS, duration, plural } from './format.js';
import { runsIn, sum } from './history.js';

/** @import { Bundle, Frame, Hello, Recorded, Reply, Run } from './feed.js' */
/** @typedef {{part: string, start: number, end: number, merged: boolean}} Span */

/**
 * @typedef {object} Account
 * @property {string} id Empty if it has none yet.
 * @property {string} title
 * @property {string} summary
 * @property {string[]} facts
 * @property {number} start
 * @property {number} total
 * @property {[part: string, time: number][]} parts
 * @property {Span[]} spans
 * @property {number} [goroutine]
 * @property {{runs: Run[], bundles: Bundle[]}} [around] For when the feed does not reach that far.
 */

/** @type {Record<string, [words: string, tone: string]>} */
const PARTS = {
  outside: ['in the probe and the kernel', 'grey'],
  untold: ['on its way or in the server', 'grey'],
  unanswered: ['unanswered so far', 'red'],
  accept: ['waiting to be accepted', 'red'],
  poll: ['waiting to be polled', 'red'],
  pipeline: ['behind an earlier request', 'pink'],
  queued: ['runnable', 'amber'],
  preempted: ['preempted', 'amber'],
  throttled: ['throttled by the cgroup', 'pink'],
  running: ['running', 'green'],
  off_cpu: ['thread off the CPU', 'olive'],
  blocked: ['in a system call', 'violet'],
  lock: ['waiting for a lock', 'pink'],
  thread_lock: ['waiting for a pthread lock', 'pink'],
  mutex: ['waiting for a Mutex', 'pink'],
  request: ['waiting for the client to send', 'cyan'],
  reply: ['waiting for the client to read', 'cyan'],
  parked: ['parked', 'blue'],
};

const WAITS_FOR_P = ['accept', 'poll', 'queued', 'preempted', 'untold'];

/** @param {string} part */
export const wordsForPart = (part) => PARTS[part]?.[0] ?? `parked: ${part.replace('_', ' ')}`;

/** @param {string} part */
export const toneOfPart = (part) => PARTS[part]?.[1] ?? 'blue';

/** @param {string} route */
export const nameOfRoute = (route) => route || 'no route';

/** @param {Recorded} request */
export const titleOf = ({ method, path, route }) => `${method} ${path ?? route}`;

/**
 * The parts of a probe's latency, in the order in which they mostly come.
 * @param {Reply} reply
 * @param {string[]} names
 * @returns {[part: string, time: number][]}
 */
export function partsOfProbe([, latency, id, times], names) {
  if (!id) return [];
  // Requests that the server reads together share the first one's arrival.
  let excess = Math.max(0, sum(times, Number) - latency);
  const own = times.map((time) => {
    const cut = Math.min(time, excess);
    excess -= cut;
    return time - cut;
  });
  const parts = /** @type {[string, number][]} */ (own.map((time, i) => [names[i], time]));
  parts.unshift(['outside', latency - sum(own, Number)]);
  return parts.filter(([, time]) => time > 0);
}

/** @type {(parts: Account['parts'], start: number) => Span[]} */
const inARow = (parts, start) => parts.map(([part, time]) => ({ part, start, end: (start += time), merged: false }));

/**
 * Names the route that had most of the Ps' time, if that was much.
 * @type {(frames: Frame[], start: number, total: number) => string}
 */
function behindWhom(frames, start, total) {
  /** @type {Map<string, {time: number, goroutines: Set<number>}>} */
  const routes = new Map();
  for (const [, from, to, route, goroutine] of runsIn(frames)) {
    const time = Math.min(to, start + total) - Math.max(from, start);
    if (time <= 0) continue;
    const { time: before, goroutines } = routes.get(route) ?? { time: 0, goroutines: new Set() };
    routes.set(route, { time: before + time, goroutines: goroutines.add(goroutine) });
  }
  const [most] = [...routes].filter(([, { time }]) => time > total / 3).sort(([, a], [, b]) => b.time - a.time);
  return most ? ` behind ${plural(most[1].goroutines.size, 'request')} to ${nameOfRoute(most[0])}` : '';
}

/** @type {(reply: Reply, probe: NonNullable<Hello['probe']>, frames: Frame[]) => Account} */
export function accountOfProbe(reply, probe, frames) {
  const [start, total, id] = reply;
  const told = partsOfProbe(reply, probe.parts);
  /** @type {Account['parts']} */
  const parts = told.length > 0 ? told : [['untold', total]];
  const [[part, time]] = parts.toSorted((a, b) => b[1] - a[1]);
  const wait = sum(parts.filter(([each]) => WAITS_FOR_P.includes(each)), ([, each]) => each);
  const behind = wait >= time && behindWhom(frames, start, total);
  const summary = behind ? `Waited ${duration(wait)}${behind}.` : `Spent ${duration(time)} ${wordsForPart(part)}.`;
  const facts = ['a probe, by its Server-Timing header'];
  return { id, title: `GET ${probe.path}`, summary, facts, start, total, parts, spans: inARow(parts, start) };
}

/** @type {(start: number, total: number, path: string, frames: Frame[]) => Account} */
export function accountOfStall(start, total, path, frames) {
  const summary = `Has waited ${duration(total)}${behindWhom(frames, start, total)}, and is still unanswered.`;
  /** @type {Account['parts']} */
  const parts = [['unanswered', total]];
  return { id: '', title: `GET ${path}`, summary, facts: ['a probe'], start, total, parts, spans: inARow(parts, start) };
}

/** @type {(around: NonNullable<Recorded['around']>, origin: number) => Account['around']} */
function toTimeline(around, origin) {
  /** @type {NonNullable<Account['around']>} */
  const timeline = { runs: [], bundles: [] };
  for (const { proc, route, goroutine, runs, at_ms: at, ms, busy_ms: busy } of around) {
    const [start, end] = [origin + at * MS, origin + (at + ms) * MS];
    if (goroutine === null) timeline.bundles.push([proc, start, end, route, runs, busy * MS, 0]);
    else timeline.runs.push([proc, start, end, route, goroutine, -1, '', start, 'recorded', '', start, 0, 0, 0]);
  }
  return timeline;
}

/** @type {(request: Recorded, origin: number) => Account} */
export function accountOfRecorded(request, origin) {
  const start = request.monotonic_us - origin;
  const instead = request.ran_instead
    .filter(({ ms }) => ms >= request.total_ms / 100)
    .map(({ route, goroutines, ms }) => `${nameOfRoute(route)} ×${goroutines} for ${duration(ms * MS)}`);
  return {
    id: request.id,
    title: titleOf(request),
    summary: request.summary,
    facts: [
      `${request.version} ${request.status}${request.cut ? ', cut short' : ''}`,
      `G${request.goroutine}`,
      request.requests > 1 ? `stands for ${plural(request.requests, 'pipelined request')}` : '',
      request.traceparent ?? '',
      instead.length > 0 ? `ran instead: ${instead.join(', ')}` : '',
    ].filter(Boolean),
    start,
    total: request.total_ms * MS,
    parts: Object.entries(request.account_ms).map(([part, ms]) => [part, ms * MS]),
    spans: (request.spans ?? []).map(({ part, at_ms: at, ms, merged }) =>
      ({ part, start: start + at * MS, end: start + (at + ms) * MS, merged })),
    goroutine: request.goroutine,
    around: toTimeline(request.around ?? [], start),
  };
}
