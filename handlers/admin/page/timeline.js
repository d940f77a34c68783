// The timeline's card: which time it shows, and how the user moves through it.
import { startDrawing, toneOfRoute } from './canvas.js';
import { byId, find, hideTip, make, setNotice, setText, showTip, swatch } from './dom.js';
import { MS, SECOND, brief, duration } from './format.js';
import { sum } from './history.js';
import { GUTTER, MARKS, Picture, drawMark, heightFor } from './timeline_picture.js';
import { nameOfRoute } from './timeline_tips.js';

/** @import { Frame } from './feed.js' */

const SPAN = { least: 50, usual: 200 * MS, most: 5 * SECOND };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * Says what the picture of these frames lacks.
 * @type {(frames: Frame[], before: Frame | undefined) => string}
 */
function describeOmissions(frames, before) {
  const merged = sum(frames, (frame) => sum(frame.bundles, (bundle) => bundle[4]));
  const marks = sum(frames, (frame) => frame.marksLeftOut);
  const replies = sum(frames, (frame) => frame.repliesLeftOut);
  const lost = (frames.at(-1)?.eventsLost ?? 0) - (before?.eventsLost ?? 0);
  const gaps = frames.some((frame, i) => frame.time - (frames[i - 1] ?? before ?? frame).time > SECOND);
  const parts = [
    merged > 0 && `${brief(merged)} short runs merged`,
    marks > 0 && `${brief(marks)} marks left out`,
    replies > 0 && `${brief(replies)} probes left out`,
    lost > 0 && `${brief(lost)} events lost`,
    gaps && 'frames missed',
  ].filter(Boolean);
  return parts.length > 0 ? `Busy: ${parts.join(', ')}` : '';
}

export class Timeline {
  /** @type {Frame[]} */
  #live = [];
  /** @type {{frames: Frame[], to: number} | null} */
  #paused = null;
  #span = SPAN.usual;
  /** @type {PointerEvent | null} */
  #pointer = null;
  #canvas = find('#timeline .plot canvas', HTMLCanvasElement);
  #icons = Object.keys(MARKS).map((kind) => ({ kind, canvas: make('canvas', {}) }));
  #drawRequested = false;
  #onMoment;

  /** @param {(frames: Frame[], paused: boolean) => void} onMoment Gets those up to the view's end. */
  constructor(onMoment) {
    this.#onMoment = onMoment;
    byId('marks').append(...Object.values(MARKS).map(({ name }, i) => make('li', {}, this.#icons[i].canvas, name)));
    byId('pause').onclick = () => this.#togglePause();
    byId('zoom-in').onclick = () => this.#zoom(0.5);
    byId('zoom-out').onclick = () => this.#zoom(2);

    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointer = event;
      this.#moveBy(0);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId) && this.#pointer) {
        this.#moveBy((this.#pointer.clientX - event.clientX) / (canvas.clientWidth - GUTTER));
      }
      this.#pointer = event;
      this.#requestDraw();
    };
    canvas.onpointerleave = () => {
      this.#pointer = null;
      hideTip();
      this.#requestDraw();
    };
    canvas.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
    canvas.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#requestDraw()).observe(canvas);
  }

  /** @param {Frame[]} frames */
  show(frames) {
    this.#live = frames;
    if (!this.#paused) this.draw();
  }

  /**
   * Pauses on the slowest probe that was answered in the second before `time`.
   * @param {number} time
   */
  explain(time) {
    const frames = this.#live.filter((frame) => frame.time > time - SECOND && frame.time <= time);
    const [slowest] = frames.flatMap((frame) => frame.replies).sort((a, b) => b[1] - a[1]);
    const [planned, latency] = slowest ?? [time - SPAN.usual / 2, SPAN.usual / 2];
    this.#span = clamp(3 * latency, MS, SPAN.most);
    this.#paused = { frames: [...this.#live], to: planned + latency + this.#span / 3 };
    this.#moveBy(0);
  }

  /** Goes back to the present, at the usual zoom. */
  reset() {
    this.#paused = null;
    this.#span = SPAN.usual;
    this.#requestDraw();
  }

  #togglePause() {
    if (this.#paused) this.#paused = null;
    else this.#moveBy(0);
    this.#requestDraw();
  }

  /**
   * Pauses, and moves the view by a share of its width.
   * @param {number} share
   */
  #moveBy(share) {
    if (this.#live.length === 0) return;
    const { frames, to } = this.#paused ?? { frames: [...this.#live], to: Infinity };
    const latest = frames[frames.length - 1].time;
    const earliest = Math.min(latest, frames[0].time + this.#span);
    this.#paused = { frames, to: clamp(Math.min(to, latest) + share * this.#span, earliest, latest) };
    this.#requestDraw();
  }

  /**
   * @param {number} factor
   * @param {number} anchor The place that stays put while paused, from 0 at the left to 1.
   */
  #zoom(factor, anchor = 0.5) {
    const before = this.#span;
    this.#span = clamp(before * factor, SPAN.least, SPAN.most);
    if (this.#paused) this.#moveBy((1 - anchor) * (1 - before / this.#span));
    this.#requestDraw();
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    if (!this.#paused && !event.ctrlKey) return; // the user is scrolling the page
    event.preventDefault();
    const length = this.#canvas.clientWidth - GUTTER;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#moveBy(event.deltaX / length);
    else this.#zoom(2 ** clamp(event.deltaY / 200, -1, 1), (event.offsetX - GUTTER) / length);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const action = {
      ' ': () => this.#togglePause(),
      '+': () => this.#zoom(0.5),
      '=': () => this.#zoom(0.5),
      '-': () => this.#zoom(2),
      ArrowLeft: () => this.#moveBy(-0.25),
      ArrowRight: () => this.#moveBy(0.25),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #requestDraw() {
    if (this.#drawRequested) return;
    this.#drawRequested = true;
    requestAnimationFrame(() => {
      this.#drawRequested = false;
      this.draw();
    });
  }

  draw() {
    const paused = this.#paused !== null;
    setText(byId('pause'), paused ? 'Resume' : 'Pause');
    setText(byId('span'), duration(this.#span));
    const hint = paused ? 'paused: drag to move, scroll to zoom' : 'what ran on each P; click to pause';
    setText(byId('timeline-state'), hint);
    for (const { kind, canvas } of this.#icons) drawMark(startDrawing(canvas).pen, kind, 6, 6);

    const frames = this.#paused?.frames ?? this.#live;
    if (frames.length === 0) return;
    const to = this.#paused?.to ?? frames[frames.length - 1].time;
    const from = to - this.#span;
    const first = frames.findIndex((frame) => frame.time >= from);
    const end = frames.findIndex((frame) => frame.time >= to) + 1;
    const inView = frames.slice(first, end);
    const procs = Math.max(...inView.map((frame) => frame.sched.procs.length));

    find('#timeline .plot', HTMLElement).style.minHeight = `${heightFor(procs)}px`;
    const picture = new Picture(this.#canvas, frames, { from, to, procs });
    byId('routes').replaceChildren(
      ...[...picture.routes].sort().map((route) => make('li', {}, swatch(toneOfRoute(route)), nameOfRoute(route))));
    const omissions = describeOmissions(inView, frames[first - 1]);
    setNotice(byId('left-out'), omissions);
    byId('left-out').title = omissions;
    this.#onMoment(frames.slice(0, end), paused);

    if (!this.#pointer) return;
    const tip = picture.point(this.#pointer.offsetX, this.#pointer.offsetY);
    if (tip) showTip(tip, this.#pointer);
    else hideTip();
  }
}
