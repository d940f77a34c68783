// What the timeline says of the thing under the pointer.
import { toneOfRoute } from './canvas.js';
import { count, duration } from './format.js';

/** @import { Tip } from './dom.js' */
/** @import { Bundle, Mark, Reply, Run } from './feed.js' */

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

/** @param {string} route */
export const nameOfRoute = (route) => route || 'no route';

/** @type {(run: Run) => Tip} */
export function runTip(run) {
  const [proc, start, end, route, goroutine, thread, readiedBy, readiedAt, endedBy, reason, , blocked, firstLevel, level] = run;
  /** @type {Tip['rows']} */
  const rows = [];
  if (readiedBy) rows.push(['Queued', `${duration(start - readiedAt)}, ${READIED_BY[readiedBy]}`]);
  rows.push(['Ran', `${duration(end - start)} on P${proc}, thread M${thread}`]);
  rows.push(['Level', firstLevel === level ? `${level}` : `from ${firstLevel} to ${level}`]);
  if (blocked > 0) rows.push(['Blocked', `${duration(blocked)} of that, with the P`]);
  rows.push(['Then', ENDED_BY[endedBy] ?? `parked: ${reason}`]);
  return { title: `G${goroutine}  ${nameOfRoute(route)}`, tone: toneOfRoute(route), rows };
}

/** @type {(bundle: Bundle) => Tip} */
export const bundleTip = ([proc, start, end, route, runs, busy, preemptions]) => ({
  title: `${count(runs)} short runs, merged`,
  tone: toneOfRoute(route),
  rows: [
    ['Ran', `${duration(busy)} of ${duration(end - start)} on P${proc}`],
    ['Mostly', nameOfRoute(route)],
    ['Preemptions', count(preemptions)],
  ],
});

/** @type {(mark: Mark) => Tip} */
export const markTip = ([proc, , kind, goroutine, victim]) =>
  kind === 'steal'
    ? { title: 'Steal', rows: [[`P${proc}`, `took work from P${victim}`]] }
    : { title: 'Netpoll wake-up', rows: [[`G${goroutine}`, 'became runnable']] };

/** @type {(reply: Reply, answered: boolean) => Tip} */
export const probeTip = ([, latency], answered) => ({
  title: 'Probe of /echo',
  rows: [[answered ? 'Answered after' : 'Unanswered for', duration(latency)]],
});
