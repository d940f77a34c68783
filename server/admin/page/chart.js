// A chart of the last minute, under the latest reading of each of its series.
import { box, colour, startDrawing, within, write } from './canvas.js';
import { hideTip, make, onKey, setText, showTip, swatch } from './dom.js';
import { SECOND, roundUp } from './format.js';
import { KEPT, sum } from './history.js';

/** @import { Pen } from './canvas.js' */
/** @import { Point } from './history.js' */
/** @typedef {{key: string, name: string, tone: string}} Series */
/** @typedef {{ticks: number[], place: (value: number) => number}} Scale `place` is 0 to 1. */

/**
 * @typedef {object} Spec
 * @property {Series[]} series
 * @property {(largest: number) => Scale} scale
 * @property {(value: number) => string} reading
 * @property {(value: number) => string} tick
 * @property {boolean} [stacked] Filled areas, one upon another.
 * @property {boolean} [changes] Names the experiment's changes.
 * @property {(time: number) => void} [onPick]
 */

const MARGIN = { left: 46, right: 4, top: 7, bottom: 18 };
const LEAST_TICK_GAP = 14;
const LEAST_SPAN = 15 * SECOND;

/** @type {(largest: number) => Scale} */
export function linearScale(largest) {
  const step = roundUp(Math.max(1, largest / 3.8));
  const steps = Math.floor(largest / step) + 1;
  const ticks = Array.from({ length: steps + 1 }, (_, i) => i * step);
  return { ticks, place: (value) => value / (steps * step) };
}

/**
 * Powers of ten from `least`, to `most` or as far beyond as the data go.
 * @param {{least: number, most: number, zero?: boolean}} range With `zero`, 0 lies below `least`.
 * @returns {(largest: number) => Scale}
 */
export const logScale = ({ least, most, zero }) => (largest) => {
  const decades = Math.ceil(Math.log10(Math.max(largest, most) / least));
  const ticks = Array.from({ length: decades + 1 }, (_, i) => least * 10 ** i);
  const below = zero ? 1 : 0;
  return {
    ticks: zero ? [0, ...ticks] : ticks,
    place: (value) => Math.max(0, Math.log10(value / least) + below) / (decades + below),
  };
};

export class Chart {
  /** @type {Point[]} */
  #points = [];
  /** @type {PointerEvent | null} */
  #pointer = null;
  /** @type {number | null} The time of the point that the keys have chosen. */
  #cursor = null;
  #paused = false;
  #canvas = make('canvas', {});
  #spec;
  #readings;

  /**
   * @param {HTMLElement} card
   * @param {Spec} spec
   */
  constructor(card, spec) {
    this.#spec = spec;
    this.#readings = spec.series.map(({ key }) => make('dd', { className: key }, '–'));
    const readings = spec.series.map(({ name, tone }, i) =>
      make('div', {}, make('dt', {}, swatch(tone), name), this.#readings[i]));
    const canvas = this.#canvas;
    canvas.role = 'img';
    canvas.ariaLabel = 'The last minute of these readings';
    card.append(make('dl', { className: 'readings' }, ...readings), make('div', { className: 'plot' }, canvas));

    canvas.onpointermove = (event) => this.#point(event);
    canvas.onpointerleave = () => this.#point(null);
    canvas.onclick = (event) => {
      const point = this.#pointAt(event.offsetX);
      if (point) spec.onPick?.(point.time);
    };
    if (spec.onPick) this.#takeKeys(spec.onPick);
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** @param {(time: number) => void} onPick */
  #takeKeys(onPick) {
    const canvas = this.#canvas;
    /** @param {number | null} time */
    const moveTo = (time) => {
      this.#cursor = time;
      this.#point(null);
    };
    const highest = () => this.#points.toSorted((a, b) => (b.values.max ?? 0) - (a.values.max ?? 0))[0]?.time;
    canvas.tabIndex = 0;
    canvas.after(make('p', { className: 'key-hints' }, '← → choose · ↑ the highest · Enter explains it'));
    canvas.onblur = () => moveTo(null);
    canvas.onkeydown = (event) => {
      const at = this.#cursor ?? this.#now;
      onKey(event, {
        ArrowLeft: () => moveTo(this.#points.findLast(({ time }) => time < at)?.time ?? at),
        ArrowRight: () => moveTo(this.#points.find(({ time }) => time > at)?.time ?? at),
        ArrowUp: () => moveTo(highest() ?? at),
        Enter: () => onPick(at),
      });
    };
  }

  /**
   * While the timeline is paused, only the readings go on.
   * @type {(points: Point[], paused: boolean) => void}
   */
  show(points, paused) {
    if (!paused) this.#points = [...points];
    this.#paused = paused;
    this.#spec.series.forEach(({ key }, i) => setText(this.#readings[i], this.#read(points.at(-1), key)));
    this.draw();
  }

  /** @type {(point: Point | undefined, key: string) => string} */
  #read(point, key) {
    const value = point?.values[key];
    return value === undefined ? '–' : this.#spec.reading(value);
  }

  /** @param {PointerEvent | null} pointer */
  #point(pointer) {
    this.#pointer = pointer;
    hideTip();
    this.draw();
  }

  get #now() {
    return this.#points.at(-1)?.time ?? 0;
  }

  /** It grows with the data, so that a fresh page is not mostly blank. */
  get #span() {
    return Math.min(KEPT, Math.max(LEAST_SPAN, this.#now - (this.#points[0]?.time ?? 0)));
  }

  /** @type {(time: number, width: number) => number} */
  #xOf(time, width) {
    return width - MARGIN.right - ((this.#now - time) / this.#span) * (width - MARGIN.left - MARGIN.right);
  }

  /** @param {number} x */
  #pointAt(x) {
    const width = this.#canvas.clientWidth;
    const point = this.#points.find(({ time }) => this.#xOf(time, width) >= x - 1);
    return point && this.#xOf(point.time, width) < x + 12 ? point : undefined;
  }

  /**
   * How high a series' line is at a point.
   * @type {(point: Point, index: number) => number | undefined}
   */
  #level({ values }, index) {
    const { series, stacked } = this.#spec;
    return stacked ? sum(series.slice(0, index + 1), ({ key }) => values[key] ?? 0) : values[series[index].key];
  }

  draw() {
    const { pen, width, height } = startDrawing(this.#canvas);
    const { series, scale, changes } = this.#spec;
    const levels = this.#points.flatMap((point) => series.map((_, i) => this.#level(point, i) ?? 0));
    const { ticks, place } = scale(Math.max(0, ...levels));
    const floor = height - MARGIN.bottom;
    /** @param {number} time */
    const x = (time) => this.#xOf(time, width);
    /** @param {number} value */
    const y = (value) => floor - place(value) * (floor - MARGIN.top);

    const stride = Math.ceil(LEAST_TICK_GAP / Math.max(1, y(ticks[0]) - y(ticks[1])));
    ticks.forEach((tick, i) => {
      box(pen, i === 0 ? 'line' : 'grid', MARGIN.left, Math.round(y(tick)), x(this.#now) - MARGIN.left, 1);
      if (i % stride === 0) write(pen, this.#spec.tick(tick), MARGIN.left - 7, y(tick), 'right');
    });
    const step = roundUp((this.#span * 60) / Math.max(100, width - MARGIN.left));
    for (let ago = 0; ago <= this.#span; ago += step) {
      const text = ago > 0 ? `−${ago / SECOND} s` : this.#paused ? 'paused' : 'now';
      write(pen, text, x(this.#now - ago), height - 6, ago === 0 ? 'right' : 'center');
    }
    within(pen, [MARGIN.left, 0, width, floor + 1], () => {
      for (let i = series.length - 1; i >= 0; --i) this.#drawSeries(pen, i, x, y);
      if (changes) this.#drawChanges(pen, x, floor);
    });
    this.#drawPointer(pen, x, floor);
  }

  /** @type {(pen: Pen, index: number, x: (time: number) => number, y: (value: number) => number) => void} */
  #drawSeries(pen, index, x, y) {
    const { series, stacked } = this.#spec;
    const points = this.#points;
    const line = new Path2D();
    let broken = true;
    for (const point of points) {
      const level = this.#level(point, index);
      if (level !== undefined) line[broken ? 'moveTo' : 'lineTo'](x(point.time), y(level));
      broken = level === undefined;
    }
    pen.strokeStyle = colour(series[index].tone);
    pen.lineWidth = 1.5;
    if (stacked && points.length > 0) {
      const area = new Path2D(line);
      area.lineTo(x(this.#now), y(0));
      area.lineTo(x(points[0].time), y(0));
      pen.fillStyle = colour('card');
      pen.fill(area);
      pen.fillStyle = pen.strokeStyle;
      pen.globalAlpha = series.length > 1 ? 0.7 : 0.14;
      pen.fill(area);
      pen.globalAlpha = 1;
    }
    if (!stacked || series.length === 1) pen.stroke(line);
  }

  /** @type {(pen: Pen, x: (time: number) => number, floor: number) => void} */
  #drawChanges(pen, x, floor) {
    let room = x(this.#now);
    for (const { time, change } of this.#points.filter((point) => point.change).reverse()) {
      const left = Math.round(x(time));
      for (let top = 0; top < floor; top += 5) box(pen, 'grey', left, top, 1, 2);
      const fits = (/** @type {string} */ text) => left + 8 + pen.measureText(text).width < room;
      const text = [change, change.split(', ')[0]].find(fits);
      if (text) write(pen, text, left + 5, floor - 7, 'left', 'text');
      room = left;
    }
  }

  /** @type {(pen: Pen, x: (time: number) => number, floor: number) => void} */
  #drawPointer(pen, x, floor) {
    const point = this.#pointer ? this.#pointAt(this.#pointer.offsetX) : this.#points.find(({ time }) => time === this.#cursor);
    if (!point) return;
    const { left, top } = this.#canvas.getBoundingClientRect();
    box(pen, 'grey', Math.round(x(point.time)), 0, 1, floor);
    /** @type {[string, string][]} */
    const rows = this.#spec.series.map(({ key, name }) => [name, this.#read(point, key)]);
    if (point.change) rows.push(['changed', point.change]);
    if (this.#spec.onPick) rows.push([this.#pointer ? 'click' : 'Enter', 'to see why']);
    showTip({ title: `${((this.#now - point.time) / SECOND).toFixed(1)} s ago`, rows },
      this.#pointer ?? { clientX: left + x(point.time), clientY: top });
  }
}
