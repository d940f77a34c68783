// The picture of one moment: each P with its M, its G and its queue; the levels; the Ms.
import { toneOfRoute } from './canvas.js';
import { byId, make, setText } from './dom.js';
import { MS, brief, compact, count, duration, plural } from './format.js';
import { THREAD_GROUPS, sum } from './history.js';

/** @import { Bundle, Frame, Level, Proc, Run, Sched, Thread } from './feed.js' */

const FRAMES_FOR_ROUTES = 10;
const MOST_THREADS = 16;

/** @param {number} time */
const inMs = (time) => (time < 100 * MS ? Number((time / MS).toPrecision(2)) : Math.round(time / MS));

/**
 * The CPU time that a job in the level has had: as a label, and in words.
 * @type {(levels: Level[], index: number) => [label: string, words: string]}
 */
function describeService(levels, index) {
  if (levels.length === 1) return ['One level: only demand has more', 'of any length'];
  const from = inMs(levels[index].from_us);
  if (index === levels.length - 1) return [`${from} ms +`, `${from} ms or more`];
  const to = inMs(levels[index + 1].from_us);
  return index === 0 ? [`< ${to} ms`, `less than ${to} ms`] : [`${from} ms`, `${from} to ${to} ms`];
}

/** @type {(level: Level, index: number, levels: Level[]) => HTMLElement} */
function levelCell({ waiting, paused }, index, levels) {
  const [label, words] = describeService(levels, index);
  const pause = paused ? ' Paused, to spare the CPU quota.' : '';
  const title = `Level ${index}, CPU time ${words}: ${count(waiting)} runnable.${pause}`;
  const number = compact(waiting < 1000 ? waiting : Math.round(waiting / 1000) * 1000);
  const cell = make('div', { title }, make('span', {}, label), make('small', {}, `L${index}`), make('b', {}, number));
  cell.classList.toggle('occupied', waiting > 0);
  cell.classList.toggle('paused', paused);
  return cell;
}

/** @param {Sched} sched */
function showLevels({ levels, preempt, queues, cpu_quota: quota }) {
  const inUse = preempt === 'demand' ? levels : [{ ...levels[0], waiting: sum(levels, ({ waiting }) => waiting) }];
  byId('levels').replaceChildren(...inUse.map(levelCell));
  const state = byId('levels-state');
  const cpus = `${Number(quota.toPrecision(3))} CPU${quota > 1 ? 's' : ''}`;
  setText(state, quota > 0 ? `quota ${cpus}` : `${brief(queues.global)} global`);
  state.title = `${plural(queues.global, 'goroutine')} in the global queue.`;
  if (quota > 0) state.title += ` Striped levels are paused, to stay within the quota of ${cpus}.`;
}

/** @param {Thread} thread */
function threadChip({ id, tid, state, goroutine }) {
  const tone = THREAD_GROUPS.find(({ states }) => states.includes(state))?.tone;
  const title = `Thread ${tid}: ${state}${goroutine ? `, with G${goroutine}` : ''}`;
  return make('span', { className: 'm', tone, title }, `M${id}`);
}

/**
 * What the timeline has on a P at its edge.
 * @type {(proc: number, run: Run | undefined, bundle: Bundle | undefined, edge: number) => HTMLElement[]}
 */
function occupant(proc, run, bundle, edge) {
  if (bundle && !run) return [make('span', { className: 'g', tone: toneOfRoute(bundle[3]) }, `short runs ${bundle[3]}`)];
  if (!run) return [make('small', {}, 'idle')];
  const [, , , route, goroutine, thread, , , , , blockedAt, blocked, , level] = run;
  const chip = make('span', { className: 'g', tone: toneOfRoute(route) }, `G${goroutine} ${route}`);
  if (thread < 0) return [chip];
  const tone = blocked > 0 && blockedAt <= edge && edge <= blockedAt + blocked ? 'violet' : 'green';
  return [
    make('span', { className: 'm', tone }, `M${thread}`),
    chip,
    make('span', { className: 'level', title: `P${proc} is serving level ${level}` }, `L${level}`),
  ];
}

/** @type {(proc: Proc, frames: Frame[], edge: number) => HTMLElement} */
function procRow({ id, queued, next }, frames, edge) {
  const atEdge = (/** @type {Run | Bundle} */ [proc, start, end]) => proc === id && start <= edge && edge <= end;
  const runs = frames.flatMap((frame) => frame.runs);
  const run = runs.findLast(atEdge);
  const [bundle] = frames.flatMap((frame) => frame.bundles.filter(atEdge)).sort((a, b) => b[5] - a[5]);
  const dots = next.filter((waiter) => waiter !== run?.[4]).map((waiter) =>
    make('i', { tone: toneOfRoute(runs.findLast((each) => each[4] === waiter)?.[3] ?? ''), title: `G${waiter}` }));
  return make('div', { className: run || bundle ? 'p' : 'p idle' }, make('b', {}, `P${id}`), ...occupant(id, run, bundle, edge),
    make('div', { className: 'queue' }, ...dots), make('small', {}, `${brief(queued)} queued`));
}

/**
 * Shows the Ps at `edge`. Queues and threads are known only as of the last frame, at or after that.
 * @type {(frames: Frame[], edge: number, paused: boolean) => void}
 */
export function showMachine(frames, edge, paused) {
  const { time, sched, threadStates } = frames[frames.length - 1];
  const later = time - edge >= 1 ? `; queues +${duration(time - edge, 2)}` : '';
  setText(byId('machine-state'), paused ? `at the edge${later}` : 'now');
  byId('ps').replaceChildren(...sched.procs.map((proc) => procRow(proc, frames.slice(-FRAMES_FOR_ROUTES), edge)));

  showLevels(sched);

  byId('ms').replaceChildren(...THREAD_GROUPS.flatMap(({ name, states }) => {
    const total = sum(states, (state) => threadStates[state] ?? 0);
    const chips = sched.threads.filter(({ state }) => states.includes(state)).slice(0, MOST_THREADS).map(threadChip);
    return [make('span', {}, name), make('b', {}, brief(total)), make('div', {}, ...chips)];
  }));
}
