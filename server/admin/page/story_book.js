// The stories. Each step is a whole plan, so the user may take them in any order.
import { count } from './format.js';

/** @import { Hello, Plan } from './feed.js' */
/** @typedef {{name: string, text: string, plan: Partial<Plan>}} Step */
/** @typedef {{title: string, gist: string, figure: 'latency' | 'slowdown' | 'threads', steps: Step[]}} Story */

/** One P makes the cause plain, and leaves a core for the probe and the browser. */
const CALM = { hogs: 0, blockers: 0, parked: 0, sized: 0, preempt: 'demand', handoff: 'on', procs: 1 };

/** @type {(name: string, changes: Partial<Plan>, text: string) => Step} */
const step = (name, changes, text) => ({ name, text, plan: { ...CALM, ...changes } });

/**
 * Those for which the program has the load.
 * @param {Hello} hello
 */
export function storiesFor({ limits, kinds, probe }) {
  const many = Math.min(5000, limits.parked);
  const some = Math.ceil(many / 5);
  const hogs = Math.min(4, limits.hogs);
  const blockers = Math.min(4, limits.blockers);
  const crowd = { hogs: Math.min(16, limits.hogs), kind: kinds[0], sized: Math.min(2, limits.sized) };
  /** @type {(Story & {possible: boolean})[]} */
  const stories = [
    {
      possible: many > 0,
      title: 'Parked connections',
      gist: 'Thousands, on a few threads',
      figure: 'threads',
      steps: [
        step(`${count(some)} parked`, { parked: some },
          'Each connection is a goroutine that waits for its socket: watch the waiting goroutines climb while the threads do not.'),
        step(`${count(many)} parked`, { parked: many },
          'Five times as many still need no more threads, and once they are connected the echo is as quick as before.'),
      ],
    },
    {
      possible: hogs > 0 && probe !== null && kinds.includes('loop') && kinds.includes('calls'),
      title: 'Hogs and preemption',
      gist: 'Four policies, one echo',
      figure: 'latency',
      steps: [
        step('off', { hogs, kind: 'loop', preempt: 'off' },
          'One hog keeps the P for good, so no probe is answered and the latency grows by a second every second.'),
        step('cooperative', { hogs, kind: 'loop', preempt: 'cooperative' },
          'The hog is asked to give way, but a loop with no calls never looks at the flag, so the latency keeps growing.'),
        step('coop., with calls', { hogs, preempt: 'cooperative', kind: 'calls' },
          'Hogs that call functions do see the flag: they take turns of 10 ms, and each echo waits behind all of them.'),
        step('go', { hogs, kind: 'loop', preempt: 'go' },
          'A signal stops even the tight loops after 10 ms, but an echo still queues behind every hog: follow the lines from netpoll.'),
        step('demand', { hogs, kind: 'loop' },
          'The hogs have had the most CPU and wait in the last level, so an echo, in the first, preempts them at once: see the red marks.'),
      ],
    },
    {
      possible: crowd.hogs > 0 && crowd.sized > 0,
      title: 'Requests of every size',
      gist: 'Latency against their own work',
      figure: 'slowdown',
      steps: [
        step('go', { ...crowd, preempt: 'go' },
          'Each request waits for a turn of every hog, and again for each 10 ms of its own work: the dots lie flat, far above the line.'),
        step('demand', crowd,
          'Whoever has had the least CPU goes first, so a request of any size takes about its own time: the dots follow the line.'),
      ],
    },
    {
      possible: blockers > 0 && probe !== null,
      title: 'Blocking calls',
      gist: 'With and without handoff',
      figure: 'latency',
      steps: [
        step('handoff off', { blockers, handoff: 'off' },
          'Each call sleeps for 50 ms with the P in its hand: look for the hollow bars, and the echoes that wait while nothing computes.'),
        step('handoff on', { blockers },
          'The P leaves each blocked thread at the diamond, so the calls sleep side by side on threads of their own and the echo is quick again.'),
      ],
    },
  ];
  return stories.filter((story) => story.possible);
}
