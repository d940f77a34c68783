// The picture of one moment: each P with its M, its G and its queue; the global queue; the Ms.
import { toneOfRoute } from './canvas.js';
import { byId, make, setText } from './dom.js';
import { brief } from './format.js';
import { THREAD_GROUPS, sum } from './history.js';

/** @import { Frame, Proc, Thread } from './feed.js' */

const FRAMES_FOR_ROUTES = 10;
const MOST_DOTS = 16;
const MOST_THREADS = 16;

const QUEUES = [
  { key: 'woken', name: 'woken', tone: 'cyan', title: 'Ready from a socket or a timer. These go first.' },
  { key: 'global', name: 'ordinary', tone: 'grey', title: "Go's global queue" },
  { key: 'long_running', name: 'long-running', tone: 'amber', title: 'Preempted, and waiting for a turn' },
];

/** @param {Thread} thread */
function threadChip({ id, tid, state, goroutine }) {
  const tone = THREAD_GROUPS.find(({ states }) => states.includes(state))?.tone;
  const title = `Thread ${tid}: ${state}${goroutine ? `, with G${goroutine}` : ''}`;
  return make('span', { className: 'm', tone, title }, `M${id}`);
}

/** @type {(proc: Proc, routeOf: (goroutine: number) => string) => HTMLElement} */
function procRow({ id, state, thread, goroutine, queued, next }, routeOf) {
  const row = make('div', { className: `p ${state}` }, make('b', {}, `P${id}`));
  if (thread === null) row.append(make('small', {}, 'idle'));
  else row.append(make('span', { className: 'm', tone: state === 'syscall' ? 'violet' : 'green' }, `M${thread}`));
  if (goroutine !== null) {
    const route = routeOf(goroutine);
    row.append(make('span', { className: 'g', tone: toneOfRoute(route) }, `G${goroutine} ${route}`));
  }
  const dots = next.map((waiter) => make('i', { tone: toneOfRoute(routeOf(waiter)), title: `G${waiter}` }));
  row.append(make('div', { className: 'queue' }, ...dots), make('small', {}, `${brief(queued)} queued`));
  return row;
}

/**
 * Shows the last of the frames. The ones before it tell which route each goroutine serves.
 * @type {(frames: Frame[], paused: boolean) => void}
 */
export function showMachine(frames, paused) {
  const { sched, threadStates } = frames[frames.length - 1];
  const routes = new Map(frames.slice(-FRAMES_FOR_ROUTES).flatMap(({ runs }) => runs.map((run) => [run[4], run[3]])));
  setText(byId('machine-state'), paused ? 'where the timeline ends' : 'now');
  byId('ps').replaceChildren(...sched.procs.map((proc) => procRow(proc, (g) => routes.get(g) ?? '')));

  byId('queues').replaceChildren(...QUEUES.map(({ key, name, tone, title }) => {
    const length = sched.queues[key];
    const dots = Array.from({ length: Math.min(length, MOST_DOTS) }, () => make('i', {}));
    const contents = make('div', {}, make('b', {}, brief(length)), make('div', { className: 'queue', tone }, ...dots));
    return make('div', { title }, make('span', {}, name), contents);
  }));

  byId('ms').replaceChildren(...THREAD_GROUPS.flatMap(({ name, states }) => {
    const total = sum(states, (state) => threadStates[state] ?? 0);
    const chips = sched.threads.filter(({ state }) => states.includes(state)).slice(0, MOST_THREADS).map(threadChip);
    return [make('span', {}, name), make('b', {}, brief(total)), make('div', {}, ...chips)];
  }));
}
