// The timeline's card: which time it shows, and how the user moves through it.
import { nameOfRoute } from './account.js';
import { startDrawing, toneOfRoute } from './canvas.js';
import { byId, find, hideTip, make, onKey, setNotice, setText, showTip, swatch } from './dom.js';
import { MS, SECOND, brief, duration } from './format.js';
import { sum } from './history.js';
import { showMachine } from './machine.js';
import { GUTTER, MARKS, Picture, drawMark, heightFor } from './timeline_picture.js';
import { saveView } from './trace_file.js';

/** @import { Account } from './account.js' */
/** @import { Frame, Hello } from './feed.js' */

const SPAN = { least: 50, leastLive: 20 * MS, usual: 200 * MS, most: 5 * SECOND };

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

/**
 * Frames of what the recorder has kept around a request.
 * @type {(latest: Frame, account: Account, from: number, to: number) => Frame[]}
 */
function framesAround(latest, { around }, from, to) {
  const empty = { ...latest, runs: [], bundles: [], marks: [], replies: [], waiting: [], marksLeftOut: 0, repliesLeftOut: 0 };
  return [{ ...empty, time: from }, { ...empty, ...around, time: to }];
}

/** @type {(totals: Map<string, number>, whole: number) => HTMLElement[]} */
const legendOf = (totals, whole) => [...totals].sort().map(([route, time]) =>
  make('li', {}, swatch(toneOfRoute(route)), `${nameOfRoute(route)} ${((100 * time) / whole).toFixed(1)}%`));

export class Timeline {
  /** @type {Frame[]} */
  #live = [];
  /** @type {{frames: Frame[], to: number, marked?: Account, recorded?: boolean} | null} */
  #paused = null;
  #span = SPAN.usual;
  /** What a pause goes back to. */
  #liveSpan = SPAN.usual;
  /** @type {Hello['probe']} */
  #probe = null;
  /** @type {PointerEvent | null} */
  #pointer = null;
  #canvas = find('#timeline .plot canvas', HTMLCanvasElement);
  #icons = Object.keys(MARKS).map((kind) => ({ kind, canvas: make('canvas', {}) }));
  #drawRequested = false;
  #onResume;

  /** @param {() => void} onResume */
  constructor(onResume) {
    this.#onResume = onResume;
    byId('marks').append(...Object.values(MARKS).map(({ name }, i) => make('li', {}, this.#icons[i].canvas, name)));
    byId('pause').onclick = () => this.#togglePause();
    byId('save').onclick = (event) => {
      if (!this.#paused) return;
      event.preventDefault();
      saveView({ ...this.#paused, from: this.#paused.to - this.#span });
    };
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

  get paused() {
    return this.#paused !== null;
  }

  /** @param {Hello} hello */
  begin({ probe }) {
    this.#probe = probe;
    this.#live = [];
    this.reset();
  }

  /**
   * Pauses with the request in the middle.
   * @type {(marked: Account, live: Frame[]) => void}
   */
  frame(marked, live) {
    const [first, latest] = [live[0], live[live.length - 1]];
    const end = marked.start + marked.total;
    const margin = Math.max(marked.total / 8, SPAN.least);
    const from = marked.start - margin;
    const recorded = marked.around !== undefined && (from < first.time || end > latest.time);
    const to = recorded ? end + margin : Math.min(end + margin, latest.time);
    this.#span = to - from;
    this.#paused = { frames: recorded ? framesAround(latest, marked, from, to) : [...live], to, marked, recorded };
    this.#requestDraw();
  }

  /** Goes back to the present, at the usual zoom. */
  reset() {
    this.#liveSpan = SPAN.usual;
    this.resume();
  }

  resume() {
    this.#paused = null;
    this.#span = this.#liveSpan;
    this.#onResume();
    this.#requestDraw();
  }

  #togglePause() {
    if (this.#paused) this.resume();
    else this.#moveBy(0);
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
    this.#paused = { ...this.#paused, frames, to: clamp(Math.min(to, latest) + share * this.#span, earliest, latest) };
    this.#requestDraw();
  }

  /**
   * @param {number} factor
   * @param {number} anchor The place that stays put while paused, from 0 at the left to 1.
   */
  #zoom(factor, anchor = 0.5) {
    const before = this.#span;
    const most = Math.max(SPAN.most, 2 * (this.#paused?.marked?.total ?? 0));
    this.#span = clamp(before * factor, this.#paused ? SPAN.least : SPAN.leastLive, most);
    if (this.#paused) this.#moveBy((1 - anchor) * (1 - before / this.#span));
    else this.#liveSpan = this.#span;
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
    onKey(event, {
      ' ': () => this.#togglePause(),
      '+': () => this.#zoom(0.5),
      '=': () => this.#zoom(0.5),
      '-': () => this.#zoom(2),
      ArrowLeft: () => this.#moveBy(-0.25),
      ArrowRight: () => this.#moveBy(0.25),
    });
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
    setText(byId('save'), paused ? 'Save this view' : 'Save a trace');
    byId('save').title = `${paused ? 'What the timeline shows' : 'The next two seconds'}, for Perfetto`;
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
    const marked = this.#paused?.marked;
    const picture = new Picture(this.#canvas, frames, { from, to, procs, probe: this.#probe, marked });
    byId('routes').replaceChildren(...legendOf(picture.shares.totals, procs * this.#span));
    const [left, right] = marked ? picture.stretch(marked.start, marked.start + marked.total) : [0, 0];
    byId('marked').hidden = right < Math.max(left, GUTTER);
    Object.assign(byId('marked').style, { left: `${left - 2}px`, width: `${right - left + 4}px` });
    const omissions = this.#paused?.recorded ? 'From the recorder' : describeOmissions(inView, frames[first - 1]);
    setNotice(byId('left-out'), omissions);
    byId('left-out').title = omissions;
    showMachine(frames.slice(0, end), to, paused);

    if (!this.#pointer) return;
    const tip = picture.point(this.#pointer.offsetX, this.#pointer.offsetY);
    if (tip) showTip(tip, this.#pointer);
    else hideTip();
  }
}
