// One drawing of the timeline: the probe's requests, the netpoller's wake-ups and a lane for each
// P, on one axis. It remembers where everything went, for the pointer.
import { box, colour, startDrawing, toneOfRoute, within, write } from './canvas.js';
import { MS, SECOND, duration, roundUp } from './format.js';
import { bundleTip, markTip, probeTip, runTip } from './timeline_tips.js';

/** @import { Pen } from './canvas.js' */
/** @import { Tip } from './dom.js' */
/** @import { Bundle, Frame, Mark, Reply, Run } from './feed.js' */
/** @typedef {{left: number, right: number, top: number, bottom: number, tip: () => Tip, run?: Run}} Spot */

export const GUTTER = 64;
const PROBE = { least: 10, decades: 6 };
const MARK_ROW = 9;
const CAP = 3;
const AXIS_HEIGHT = 18;
/** The heights of the parts, each at least and at most. */
const ROOM = { probe: [44, 110], netpoll: [14, 30], lane: [22, 90] };

/** Each mark's colour, and its outline around its centre. */
export const MARKS = {
  switch: { name: 'switch', tone: 'red', shape: new Path2D('M-3-3H3L0 3Z') },
  hold: { name: 'hold', tone: 'red', shape: new Path2D('M-2.6-3h1.9v6h-1.9ZM.7-3h1.9v6H.7Z') },
  handoff: { name: 'handoff', tone: 'violet', shape: new Path2D('M0-3.6L3.6 0L0 3.6L-3.6 0Z') },
  steal: { name: 'steal', tone: 'green', shape: new Path2D('M-3.4 3H3.4L0-3Z') },
  netpoll: { name: 'wake-up', tone: 'cyan', shape: new Path2D('M-2.2 0a2.2 2.2 0 1 0 0-.01Z') },
};

/** @type {(pen: Pen, kind: string, x: number, y: number) => void} */
export function drawMark(pen, kind, x, y) {
  const { tone, shape } = MARKS[/** @type {keyof MARKS} */ (kind)];
  pen.fillStyle = colour(tone);
  pen.translate(x, y);
  pen.fill(shape);
  pen.translate(-x, -y);
}

/** @param {number} procs */
export const heightFor = (procs) =>
  ROOM.probe[0] + ROOM.netpoll[0] + Math.max(4, procs) * ROOM.lane[0] + AXIS_HEIGHT;

/** @type {(height: number, procs: number) => {probe: number, netpoll: number, lane: number}} */
function shareOut(height, procs) {
  /** @param {0 | 1} bound */
  const total = (bound) => ROOM.probe[bound] + ROOM.netpoll[bound] + procs * ROOM.lane[bound];
  const plenty = (height - total(0)) / (total(1) - total(0));
  /** @param {number[]} bounds */
  const size = ([least, most]) => Math.floor(least + plenty * (most - least));
  return { probe: size(ROOM.probe), netpoll: size(ROOM.netpoll), lane: size(ROOM.lane) };
}

export class Picture {
  /** @type {Set<string>} */
  routes = new Set();
  /** @type {Spot[]} */
  #spots = [];
  /** What has been drawn at each pixel, since a wide view has many things to a pixel. */
  #drawn = new Set();
  #pen;
  #width;
  #heights;
  #from;
  #to;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Frame[]} frames
   * @param {{from: number, to: number, procs: number}} view
   */
  constructor(canvas, frames, { from, to, procs }) {
    const { pen, width, height } = startDrawing(canvas);
    const floor = height - AXIS_HEIGHT;
    this.#pen = pen;
    this.#width = width;
    this.#heights = shareOut(floor, procs);
    this.#from = from;
    this.#to = to;

    const last = frames[frames.length - 1];
    this.#drawLanes(procs);
    this.#drawAxis(last.time, floor);
    // A run is in the frame in which it ended, and so is a reply.
    const later = frames.filter((frame) => frame.time >= from);
    const runs = later.flatMap((frame) =>
      frame.runs.filter((run) => (run[8] !== '' || frame === last) && this.#shows(run[7], run[2])));
    within(pen, [GUTTER, 0, width, floor], () => {
      this.#drawWaits(runs);
      for (const frame of later) frame.bundles.forEach((bundle) => this.#drawBundle(bundle));
      // The short ones last, or they would vanish under their neighbours.
      for (const run of runs.sort((a, b) => b[2] - b[1] - (a[2] - a[1]))) this.#drawRun(run);
      for (const frame of later) {
        frame.marks.forEach((mark) => this.#drawEvent(mark));
        frame.replies.forEach((reply) => this.#drawProbe(reply, true));
      }
      for (const planned of last.waiting) this.#drawProbe([planned, last.time - planned], false);
    });
  }

  /**
   * Outlines the nearest thing, and returns its tip.
   * @type {(x: number, y: number) => Tip | undefined}
   */
  point(x, y) {
    const reach = 3;
    // Within reach, a sliver wins over the long run beside it.
    const cost = (/** @type {Spot} */ { left, right }) => Math.min(Math.abs((left + right) / 2 - x), 2 * reach);
    const [spot] = this.#spots
      .filter(({ left, right, top, bottom }) => {
        const slack = right - left > 2 * reach ? 0 : reach;
        return x >= Math.max(GUTTER, left - slack) && x <= right + slack && y >= top && y <= bottom;
      })
      .sort((a, b) => cost(a) - cost(b));
    if (!spot) return undefined;
    const pen = this.#pen;
    within(pen, [GUTTER, 0, this.#width, spot.bottom + 2], () => {
      pen.strokeStyle = colour('text');
      pen.beginPath();
      pen.rect(spot.left - 1, spot.top, spot.right - spot.left + 2, spot.bottom - spot.top);
      if (spot.run) this.#traceWait(spot.run);
      pen.stroke();
    });
    return spot.tip();
  }

  /** @type {(start: number, end: number) => boolean} */
  #shows(start, end) {
    return end >= this.#from && start <= this.#to;
  }

  /** @param {number} time */
  #x(time) {
    return GUTTER + ((time - this.#from) / (this.#to - this.#from)) * (this.#width - GUTTER);
  }

  /** @type {(start: number, end: number) => [left: number, right: number]} */
  #stretch(start, end) {
    const left = Math.max(GUTTER - 3, this.#x(start));
    return [left, Math.min(this.#width + 3, Math.max(left + 1.5, this.#x(end)))];
  }

  /** @param {number} proc */
  #lane(proc) {
    const { probe, netpoll, lane } = this.#heights;
    const edge = probe + netpoll + proc * lane;
    return { top: edge + MARK_ROW, bottom: edge + lane - 1, marks: edge + MARK_ROW / 2 };
  }

  get #netpollY() {
    return this.#heights.probe + MARK_ROW;
  }

  /** @param {...(string | number)} key */
  #isFirst(...key) {
    const before = this.#drawn.size;
    return this.#drawn.add(key.join()).size > before;
  }

  /** @param {number} latency */
  #probeY(latency) {
    const share = Math.log10(Math.max(1, latency / PROBE.least)) / PROBE.decades;
    return 3 + (this.#heights.probe - 6) * (1 - Math.min(1, share));
  }

  /** @param {number} procs */
  #drawLanes(procs) {
    const pen = this.#pen;
    const length = this.#width - GUTTER;
    box(pen, 'well', GUTTER, 0, length, this.#heights.probe);
    write(pen, 'probe', 0, this.#probeY(30 * MS), 'left', 'text');
    for (const latency of [MS, SECOND]) {
      box(pen, 'line', GUTTER, Math.round(this.#probeY(latency)), length, 1);
      write(pen, duration(latency), GUTTER - 5, this.#probeY(latency), 'right');
    }
    write(pen, 'netpoll', 0, this.#netpollY, 'left', 'text');
    for (let proc = 0; proc < procs; ++proc) {
      const { top, bottom } = this.#lane(proc);
      box(pen, 'well', GUTTER, top, length, bottom - top);
      write(pen, `P${proc}`, 0, (top + bottom) / 2, 'left', 'text');
    }
  }

  /** @type {(now: number, floor: number) => void} */
  #drawAxis(now, floor) {
    const pen = this.#pen;
    const step = roundUp(((this.#to - this.#from) * 85) / Math.max(100, this.#width - GUTTER));
    for (let ago = Math.ceil((now - this.#to) / step) * step; ago <= now - this.#from; ago += step) {
      const x = Math.min(this.#width - 1, Math.round(this.#x(now - ago)));
      const text = ago === 0 ? '0' : `−${duration(ago, 9)}`;
      const half = pen.measureText(text).width / 2;
      box(pen, 'line', x, 0, 1, floor + 3);
      write(pen, text, Math.min(x, this.#width - half), floor + 12, 'center');
    }
  }

  /**
   * Adds a line from when the goroutine became runnable to when it ran.
   * @param {Run} run
   */
  #traceWait([proc, start, , , , , readiedBy, readiedAt]) {
    const { marks, top } = this.#lane(proc);
    this.#pen.moveTo(this.#x(readiedAt), readiedBy === 'netpoll' ? this.#netpollY : marks);
    this.#pen.lineTo(this.#x(start), top);
  }

  /** @param {Run[]} runs */
  #drawWaits(runs) {
    const pen = this.#pen;
    let length = 1;
    pen.beginPath();
    for (const run of runs) {
      const [proc, start, , , , , readiedBy, readiedAt] = run;
      const [left, right] = [readiedAt, start].map((time) => Math.round(this.#x(time) / 3));
      if (readiedBy !== 'netpoll' || !this.#isFirst('wait', proc, left, right)) continue;
      this.#traceWait(run);
      length += proc + 1;
    }
    pen.strokeStyle = colour('cyan');
    pen.globalAlpha = Math.max(0.08, Math.min(0.4, 30 / length)); // so that they hide no lane
    pen.stroke();
    pen.globalAlpha = 1;
  }

  /** @param {Run} run */
  #drawRun(run) {
    const [proc, start, end, route, goroutine, , , , endedBy, , blockedAt, blocked] = run;
    if (!this.#shows(start, end)) return;
    const pen = this.#pen;
    const { top, bottom, marks } = this.#lane(proc);
    const [left, right] = this.#stretch(start, end);
    const tip = () => runTip(run);
    this.routes.add(route);
    if (endedBy in MARKS) this.#drawMark(endedBy, end, marks, tip);
    if (!this.#isFirst(route, proc, Math.round(left), Math.round(right))) return;

    const tone = toneOfRoute(route);
    const width = right - left;
    this.#drawBar(tone, left, right, top, bottom);
    const [blockLeft, blockRight] = this.#stretch(blockedAt, blockedAt + blocked);
    if (blockRight - blockLeft > 4) {
      box(pen, 'card', blockLeft + 1, top + CAP, blockRight - blockLeft - 3, bottom - top - CAP - 1);
    }
    const name = `G${goroutine}`;
    const state = blockRight - blockLeft > width / 2 ? ', blocked' : '';
    const names = width < 20 ? [] : [`${name} ${route}${state}`, name];
    const text = names.find((each) => pen.measureText(each).width + 5 < width);
    if (text) write(pen, text, (left + right) / 2, (top + bottom + CAP) / 2, 'center', 'text');
    this.#spots.push({ left, right, top, bottom, tip, run });
  }

  /**
   * Wide ones are pale under a solid cap, so that the slivers between them stand out.
   * @type {(tone: string, left: number, right: number, top: number, bottom: number) => void}
   */
  #drawBar(tone, left, right, top, bottom) {
    const pen = this.#pen;
    const wide = right - left > 4;
    const width = right - left - (wide ? 1 : 0);
    box(pen, tone, left, top, width, CAP);
    pen.globalAlpha = wide ? 0.42 : 1;
    box(pen, tone, left, top, width, bottom - top);
    pen.globalAlpha = 1;
  }

  /**
   * As high as the share of its time in which goroutines ran.
   * @param {Bundle} bundle
   */
  #drawBundle(bundle) {
    const [proc, start, end, route, , busy] = bundle;
    if (!this.#shows(start, end)) return;
    const { top, bottom } = this.#lane(proc);
    const [left, right] = this.#stretch(start, end);
    const height = (bottom - top) * Math.min(1, busy / Math.max(1, end - start));
    this.routes.add(route);
    this.#pen.globalAlpha = 0.5;
    box(this.#pen, toneOfRoute(route), left, bottom - height, right - left, height);
    this.#pen.globalAlpha = 1;
    this.#spots.push({ left, right, top, bottom, tip: () => bundleTip(bundle) });
  }

  /** @param {Mark} mark */
  #drawEvent(mark) {
    const [proc, time, kind] = mark;
    const y = kind === 'steal' ? this.#lane(proc).marks : this.#netpollY;
    this.#drawMark(kind, time, y, () => markTip(mark));
  }

  /** @type {(kind: string, time: number, y: number, tip: () => Tip) => void} */
  #drawMark(kind, time, y, tip) {
    const x = this.#x(time);
    if (!this.#shows(time, time) || !this.#isFirst(kind, y, Math.round(x / 2))) return;
    drawMark(this.#pen, kind, x, y);
    this.#spots.push({ left: x - 3, right: x + 3, top: y - 4.5, bottom: y + 4.5, tip });
  }

  /**
   * A line from the planned send to the reply. The longer it is, the higher it lies.
   * @type {(reply: Reply, answered: boolean) => void}
   */
  #drawProbe(reply, answered) {
    const [planned, latency] = reply;
    if (!this.#shows(planned, planned + latency)) return;
    const [left, right] = this.#stretch(planned, planned + latency);
    const y = Math.round(this.#probeY(latency));
    if (!this.#isFirst('probe', y, Math.round(left))) return;
    const tone = answered ? 'blue' : 'red';
    box(this.#pen, tone, left - 1.5, y - 1, 3, 3);
    this.#pen.globalAlpha = 0.45;
    box(this.#pen, tone, left, y, right - left, 1);
    this.#pen.globalAlpha = 1;
    this.#spots.push({ left: left - 1.5, right, top: y - 4, bottom: y + 5, tip: () => probeTip(reply, answered) });
  }
}
