// What the timeline says of the thing under the pointer.
import { nameOfRoute, partsOfProbe, wordsForPart } from './account.js';
import { toneOfRoute } from './canvas.js';
import { MS, count, duration } from './format.js';

/** @import { Tip } from './dom.js' */
/** @import { Bundle, Hello, Mark, Reply, Run } from './feed.js' */

/** @type {Record<string, string>} */
const READIED_BY = {
  netpoll: 'after its socket was ready',
  timer: 'after its timer fired',
  spawn: 'after it was started',
  goroutine: 'after it was woken',
  unblocked: 'after its blocking call',
  yield: 'after it yielded',
  switch: 'after it was preempted',
  hold: 'after it was preempted',
};

/** @type {Record<string, string>} */
const ENDED_BY = {
  '': 'still running',
  yield: 'yielded',
  exit: 'finished',
  switch: 'preempted by a switch, which frees its thread',
  hold: 'preempted by a hold, and keeps its thread',
  handoff: 'blocked, so its P was handed off',
};

/** @type {(run: Run) => Tip} */
export function runTip(run) {
  const [proc, start, end, route, goroutine, thread, readiedBy, readiedAt, endedBy, reason, , blocked, firstLevel, level] = run;
  /** @type {Tip['rows']} */
  const rows = [];
  const heading = { title: `G${goroutine}  ${nameOfRoute(route)}`, tone: toneOfRoute(route) };
  if (endedBy === 'recorded') return { ...heading, rows: [['Ran', `${duration(end - start)} on P${proc}`]] };
  if (readiedBy) rows.push(['Queued', `${duration(start - readiedAt)}, ${READIED_BY[readiedBy]}`]);
  rows.push(['Ran', `${duration(end - start)} on P${proc}, thread M${thread}`]);
  rows.push(['Level', firstLevel === level ? `${level}` : `from ${firstLevel} to ${level}`]);
  if (blocked > 0) rows.push(['Blocked', `${duration(blocked)} of that, with the P`]);
  rows.push(['Then', ENDED_BY[endedBy] ?? `parked: ${reason}`]);
  return { ...heading, rows };
}

/** @type {(bundle: Bundle) => Tip} */
export const bundleTip = ([proc, start, end, route, runs, busy, preemptions]) => ({
  title: `${count(runs)} short runs of ${nameOfRoute(route)}, merged`,
  tone: toneOfRoute(route),
  rows: [
    ['Ran', `${duration(busy)} of ${duration(end - start)} on P${proc}`],
    ['Preemptions', count(preemptions)],
  ],
});

/** @type {(mark: Mark) => Tip} */
export const markTip = ([proc, , kind, goroutine, victim]) =>
  kind === 'steal'
    ? { title: 'Steal', rows: [[`P${proc}`, `took work from P${victim}`]] }
    : { title: 'Netpoll wake-up', rows: [[`G${goroutine}`, 'became runnable']] };

/**
 * To the microsecond, so that the parts add up.
 * @param {number} time
 */
const exactly = (time) => `${(time / MS).toFixed(3)} ms`;

/** @type {(reply: Reply, answered: boolean, probe: Hello['probe']) => Tip} */
export const probeTip = (reply, answered, probe) => ({
  title: `Probe of ${probe?.path}`,
  rows: [
    [answered ? 'Answered after' : 'Unanswered for', exactly(reply[1])],
    ...partsOfProbe(reply, probe?.parts ?? []).map(([part, time]) =>
      /** @type {[string, string]} */ ([wordsForPart(part), exactly(time)])),
  ],
});
