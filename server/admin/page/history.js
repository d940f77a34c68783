// The last minute of frames, and the points that the charts make of them.
import { MS, SECOND, count, plural } from './format.js';

/** @import { Frame, Plan, Run, Work } from './feed.js' */
/** @typedef {{p50: number, p99: number, max: number}} Latency */
/** @typedef {{time: number, change: string, values: Record<string, number | undefined>}} Point */

export const KEPT = 60 * SECOND;
const POINT_EVERY = 250 * MS;

/** The kinds of M that the page tells apart, and the runtime's states that each covers. */
export const THREAD_GROUPS = [
  { name: 'running', tone: 'green', states: ['user', 'runtime', 'spinning'] },
  { name: 'held', tone: 'amber', states: ['held'] },
  { name: 'blocked', tone: 'violet', states: ['syscall', 'lost'] },
  { name: 'idle', tone: 'grey', states: ['idle', 'polling'] },
];

/** @type {<T>(items: T[], measure: (item: T) => number) => number} */
export const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);

/** @param {number[]} times */
function percentiles(times) {
  const sorted = Float64Array.from(times).sort();
  const at = (/** @type {number} */ share) => sorted[Math.ceil(share * sorted.length) - 1];
  return { p50: at(0.5), p99: at(0.99), max: at(1) };
}

/**
 * A probe that is still unanswered counts with its age so far, once that is above the median.
 * Otherwise a server that answers nothing would show no latency at all.
 * @param {number[]} answered
 * @param {Frame} now
 * @returns {Latency | null}
 */
export function latencyOf(answered, now) {
  const median = answered.length > 0 ? percentiles(answered).p50 : 0;
  const ages = now.waiting.map((planned) => now.time - planned).filter((age) => age > median);
  return answered.length + ages.length > 0 ? percentiles([...answered, ...ages]) : null;
}

/**
 * The median of latency over work. Requests that hardly compute are left out.
 * @param {Work[]} samples
 */
export function slowdownOf(samples) {
  const ratios = samples.filter(([, work]) => work >= MS / 5).map(([, work, total]) => total / work);
  return ratios.length > 0 ? `${Number(percentiles(ratios).p50.toPrecision(2))}×` : undefined;
}

/**
 * Each once. A run is in the frame in which it ended, and before that in each as far as it had come.
 * @type {(frames: Frame[]) => Run[]}
 */
export const runsIn = (frames) =>
  frames.flatMap((frame, i) => frame.runs.filter((run) => run[8] !== '' || i === frames.length - 1));

/**
 * A few words for the chart, on what is new.
 * @param {Plan} old
 * @param {Plan} plan
 */
function describeChange(old, plan) {
  const newHogs = plan.hogs !== old.hogs || (plan.hogs > 0 && plan.kind !== old.kind);
  return [
    plan.preempt !== old.preempt && plan.preempt,
    plan.handoff !== old.handoff && `handoff ${plan.handoff}`,
    newHogs && plural(plan.hogs, plan.hogs > 0 ? `${plan.kind} hog` : 'hog'),
    plan.blockers !== old.blockers && plural(plan.blockers, 'blocking call'),
    plan.parked !== old.parked && `${count(plan.parked)} parked`,
    plan.sized !== old.sized && (plan.sized > 0 ? 'every size' : 'no sizes'),
    plan.procs !== old.procs && plural(plan.procs, 'P'),
  ].filter(Boolean).join(', ');
}

export class History {
  /** @type {Frame[]} */
  frames = [];
  /** @type {Point[]} */
  points = [];
  /** @type {Plan | null} */
  #planAtLastPoint = null;
  #probed;

  /** @param {boolean} probed If not, the latency is that of the sampled requests. */
  constructor(probed) {
    this.#probed = probed;
  }

  /**
   * Returns whether the frame made a new point.
   * @param {Frame} frame
   */
  add(frame) {
    const { frames, points } = this;
    frames.push(frame);
    while (frames[0].time < frame.time - KEPT) frames.shift();
    while (points[0]?.time < frame.time - KEPT - SECOND) points.shift();
    const last = points.at(-1)?.time ?? frames[0].time;
    if (frame.time - last < POINT_EVERY) return false;

    const { plan } = frame.experiment;
    const change = describeChange(this.#planAtLastPoint ?? plan, plan);
    this.#planAtLastPoint = plan;
    points.push({ time: frame.time, change, values: this.#measure(frame) });
    return true;
  }

  /** The frames of the last second, after the one that came before them. */
  lastSecond() {
    const since = this.frames[this.frames.length - 1].time - SECOND;
    const before = Math.max(0, this.frames.findLastIndex((frame) => frame.time <= since));
    return { before: this.frames[before], recent: this.frames.slice(before + 1) };
  }

  /** @param {Frame} now */
  #measure(now) {
    const { before, recent } = this.lastSecond();
    const seconds = (now.time - before.time) / SECOND;
    /** @param {string} name */
    const rate = (name) => (now.sched.counters[name] - before.sched.counters[name]) / seconds;
    const threads = THREAD_GROUPS.map(({ name, states }) => [
      `${name}Threads`,
      sum(states, (state) => now.threadStates[state] ?? 0),
    ]);
    const probes = sum(recent, (frame) => frame.replies.length + frame.repliesLeftOut);
    const latencies = recent.flatMap((frame) =>
      (this.#probed ? frame.replies.map(([, latency]) => latency) : frame.work.map(([, , total]) => total)));
    return {
      ...latencyOf(latencies, now),
      requests: Math.max(0, now.requests - before.requests - probes) / seconds,
      probes: probes / seconds,
      preemptions: rate('switches') + rate('holds'),
      handoffs: rate('handoffs'),
      steals: rate('steals'),
      parks: rate('netpoll_parks'),
      ...now.sched.states,
      ...Object.fromEntries(threads),
    };
  }
}
