// Latency against a request's own work. On the diagonal, a request took just its own time.
import { nameOfRoute } from './account.js';
import { box, colour, startDrawing, toneOfRoute, write } from './canvas.js';
import { logScale } from './chart.js';
import { byId, find, hideTip, make, showTip, swatch } from './dom.js';
import { MS, SECOND, duration } from './format.js';
import { slowdownOf } from './history.js';

/** @import { Frame, Work } from './feed.js' */

const MARGIN = { left: 46, right: 22, top: 7, bottom: 18 };
const SHOWN = 30 * SECOND;
const LONGEST_WORK = 100 * MS;
/** @type {Record<string, string>} */
const TONES = { demand: 'blue', go: 'amber', cooperative: 'violet', off: 'red' };

/**
 * By policy. A request that began under another says nothing of either.
 * @param {Frame[]} frames
 */
function samplesIn(frames) {
  /** @type {Map<string, Work[]>} */
  const byPolicy = new Map();
  let since = -Infinity;
  frames.forEach(({ time, sched: { preempt }, work }, i) => {
    if (i > 0 && preempt !== frames[i - 1].sched.preempt) since = time;
    if (time < frames[frames.length - 1].time - SHOWN) return;
    if (!byPolicy.has(preempt)) byPolicy.set(preempt, []);
    byPolicy.get(preempt)?.push(...work.filter(([end, own, total]) => end - total > since && own <= LONGEST_WORK));
  });
  return byPolicy;
}

export class WorkChart {
  #samples = samplesIn([]);
  #canvas = find('#work canvas', HTMLCanvasElement);
  /** @type {{x: number, y: number, sample: Work, policy: string}[]} */
  #dots = [];

  constructor() {
    this.#canvas.onpointermove = (event) => this.#point(event);
    this.#canvas.onpointerleave = hideTip;
    new ResizeObserver(() => this.draw()).observe(this.#canvas);
  }

  /** @param {Frame[]} frames */
  show(frames) {
    this.#samples = samplesIn(frames);
    byId('slowdowns').replaceChildren(...[...this.#samples].map(([policy, samples]) =>
      make('div', { title: 'The median of latency over work, for work of 0.2 ms or more' },
        make('dt', {}, swatch(TONES[policy]), policy), make('dd', {}, slowdownOf(samples) ?? '–'))));
    this.draw();
  }

  /** @param {PointerEvent} pointer */
  #point(pointer) {
    const dot = this.#dots.findLast(({ x, y }) => Math.hypot(x - pointer.offsetX, y - pointer.offsetY) < 5);
    if (!dot) return hideTip();
    const [, work, total, route] = dot.sample;
    /** @type {[string, string][]} */
    const rows = [['Took', duration(total)], ['Its own work', duration(work)], ['Preemption', dot.policy]];
    showTip({ title: nameOfRoute(route), tone: toneOfRoute(route), rows }, pointer);
  }

  draw() {
    const { pen, width, height } = startDrawing(this.#canvas);
    const scale = logScale({ least: 10, most: LONGEST_WORK });
    const across = scale(0);
    const up = scale([...this.#samples.values()].flat().reduce((most, [, , total]) => Math.max(most, total), 0));
    const floor = height - MARGIN.bottom;
    const x = (/** @type {number} */ work) => MARGIN.left + across.place(work) * (width - MARGIN.left - MARGIN.right);
    const y = (/** @type {number} */ total) => floor - up.place(total) * (floor - MARGIN.top);
    up.ticks.forEach((tick, i) => {
      box(pen, i === 0 ? 'line' : 'grid', MARGIN.left, Math.round(y(tick)), x(LONGEST_WORK) - MARGIN.left, 1);
      write(pen, duration(tick), MARGIN.left - 7, y(tick), 'right');
    });
    for (const tick of across.ticks) write(pen, duration(tick), x(tick), height - 6, 'center');
    pen.strokeStyle = colour('grey');
    pen.beginPath();
    for (const time of [10, LONGEST_WORK]) pen.lineTo(x(time), y(time));
    pen.stroke();
    write(pen, 'its own work', x(LONGEST_WORK), floor - 7, 'right');

    this.#dots = [...this.#samples].flatMap(([policy, samples]) =>
      samples.map((sample) => ({ x: x(sample[1]), y: y(sample[2]), sample, policy })));
    pen.globalAlpha = 0.5;
    for (const dot of this.#dots) box(pen, TONES[dot.policy], dot.x - 1.5, dot.y - 1.5, 3, 3);
  }
}
