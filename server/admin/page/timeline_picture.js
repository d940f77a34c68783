// One drawing of the timeline: the probe's requests, the netpoller's wake-ups and a lane for each
// P, on one axis. It remembers where everything went, for the pointer.
import { toneOfPart, wordsForPart } from './account.js';
import { box, colour, startDrawing, toneOfRoute, within, write } from './canvas.js';
import { MS, SECOND, duration, roundUp } from './format.js';
import { runsIn } from './history.js';
import { Shares } from './shares.js';
import { bundleTip, markTip, probeTip, runTip } from './timeline_tips.js';

/** @import { Account } from './account.js' */
/** @import { Pen } from './canvas.js' */
/** @import { Tip } from './dom.js' */
/** @import { Bundle, Frame, Hello, Mark, Reply, Run } from './feed.js' */
/** @typedef {{left: number, right: number, top: number, bottom: number, tip: () => Tip, run?: Run}} Spot */

export const GUTTER = 64;
const PROBE = { least: 10, decades: 6 };
const MARK_ROW = 9;
const CAP = 3;
const PALE = 0.42;
/** In pixels. Narrower runs are drawn as shares, or a sliver would hide many times its time. */
const LEAST_BAR = 2;
const ACCOUNT_HEIGHT = 11;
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
  shares;
  /** @type {Spot[]} */
  #spots = [];
  /** What has been drawn at each pixel, since a wide view has many things to a pixel. */
  #drawn = new Set();
  #pen;
  #width;
  #heights;
  #from;
  #to;
  #probe;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Frame[]} frames
   * @param {{from: number, to: number, procs: number, probe: Hello['probe'], marked?: Account}} view
   */
  constructor(canvas, frames, { from, to, procs, probe, marked }) {
    const { pen, width, height } = startDrawing(canvas);
    const floor = height - AXIS_HEIGHT;
    this.#pen = pen;
    this.#width = width;
    this.#heights = shareOut(floor, procs);
    this.#from = from;
    this.#to = to;
    this.#probe = probe;
    this.shares = new Shares({ from, to, pixels: width - GUTTER });

    const last = frames[frames.length - 1];
    this.#drawLanes(procs);
    this.#drawAxis(marked?.start ?? last.time, floor);
    // A run is in the frame in which it ended, and so is a reply.
    const later = frames.filter((frame) => frame.time >= from);
    const runs = runsIn(later).filter((run) => this.#shows(run[7], run[2]));
    within(pen, [GUTTER, 0, width, floor], () => {
      this.#drawWaits(runs);
      for (const frame of later) frame.bundles.forEach((bundle) => this.#drawBundle(bundle));
      for (const run of runs) this.#drawRun(run);
      this.#drawShares();
      for (const frame of later) {
        frame.marks.forEach((mark) => this.#drawEvent(mark));
        frame.replies.forEach((reply) => this.#drawProbe(reply, true));
      }
      for (const planned of last.waiting) this.#drawProbe([planned, last.time - planned, '', []], false);
      if (marked) this.#drawAccount(marked, runs);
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
  stretch(start, end) {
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

  /** @type {(zero: number, floor: number) => void} */
  #drawAxis(zero, floor) {
    const pen = this.#pen;
    const step = roundUp(((this.#to - this.#from) * 85) / Math.max(100, this.#width - GUTTER));
    for (let ago = Math.ceil((zero - this.#to) / step) * step; ago <= zero - this.#from; ago += step) {
      const x = Math.min(this.#width - 1, Math.round(this.#x(zero - ago)));
      const text = ago === 0 ? '0' : `${ago > 0 ? '−' : '+'}${duration(Math.abs(ago), 9)}`;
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
    const [left, right] = this.stretch(start, end);
    const tip = () => runTip(run);
    const width = right - left;
    if (endedBy in MARKS) this.#drawMark(endedBy, end, marks, tip);
    if (this.#isFirst(route, proc, Math.round(left), Math.round(right))) this.#spots.push({ left, right, top, bottom, tip, run });
    if (width < LEAST_BAR) return this.shares.spread(proc, route, start, end, end - start);

    this.shares.count(route, start, end, end - start);
    this.#drawBar(toneOfRoute(route), left, right, top, bottom);
    const [blockLeft, blockRight] = this.stretch(blockedAt, blockedAt + blocked);
    if (blockRight - blockLeft > 4) {
      box(pen, 'card', blockLeft + 1, top + CAP, blockRight - blockLeft - 3, bottom - top - CAP - 1);
    }
    const name = `G${goroutine}`;
    const state = blockRight - blockLeft > width / 2 ? ', blocked' : '';
    const names = width < 20 ? [] : [`${name} ${route}${state}`, name];
    const text = names.find((each) => pen.measureText(each).width + 5 < width);
    if (text) write(pen, text, (left + right) / 2, (top + bottom + CAP) / 2, 'center', 'text');
  }

  /**
   * Pale under a solid cap, so that the slivers between them stand out.
   * @type {(tone: string, left: number, right: number, top: number, bottom: number) => void}
   */
  #drawBar(tone, left, right, top, bottom) {
    const pen = this.#pen;
    const wide = right - left > 4;
    const width = right - left - (wide ? 1 : 0);
    box(pen, tone, left, top, width, CAP);
    pen.globalAlpha = PALE;
    box(pen, tone, left, top, width, bottom - top);
    pen.globalAlpha = 1;
  }

  /** @param {Bundle} bundle */
  #drawBundle(bundle) {
    const [proc, start, end, route, , busy] = bundle;
    if (!this.#shows(start, end)) return;
    const { top, bottom } = this.#lane(proc);
    const [left, right] = this.stretch(start, end);
    this.shares.spread(proc, route, start, end, busy);
    this.#spots.push({ left, right, top, bottom, tip: () => bundleTip(bundle) });
  }

  /** In each pixel's column, each route is as high as its share of that time. */
  #drawShares() {
    const { columns, totals } = this.shares;
    columns.forEach((routes, proc) => {
      const { top, bottom } = this.#lane(proc);
      const floors = new Float32Array(Math.ceil(this.#width)).fill(bottom);
      // The rarest lie lowest, where their slivers line up.
      for (const [route, parts] of [...routes].sort(([a], [b]) => (totals.get(a) ?? 0) - (totals.get(b) ?? 0))) {
        parts.forEach((part, x) => {
          if (part === 0) return;
          const height = Math.min(floors[x] - top, part * (bottom - top));
          floors[x] -= height;
          this.#pen.globalAlpha = part > 0.5 ? PALE : 1;
          box(this.#pen, toneOfRoute(route), GUTTER + x, floors[x], 1, height);
        });
      }
    });
    this.#pen.globalAlpha = 1;
  }

  /**
   * Its parts along the top, and an outline around its own runs.
   * @type {(account: Account, runs: Run[]) => void}
   */
  #drawAccount({ title, spans, goroutine, start, total }, runs) {
    for (const span of spans.filter((each) => this.#shows(each.start, each.end))) {
      const [left, right] = this.stretch(span.start, span.end);
      const tone = toneOfPart(span.part);
      box(this.#pen, tone, left, 0, right - left, ACCOUNT_HEIGHT);
      /** @type {Tip} */
      const tip = { title, tone, rows: [[wordsForPart(span.part), duration(span.end - span.start)]] };
      this.#spots.push({ left, right, top: 0, bottom: ACCOUNT_HEIGHT, tip: () => tip });
    }
    this.#pen.strokeStyle = colour('text');
    for (const [proc, from, to] of runs.filter((run) => run[4] === goroutine && run[2] >= start && run[1] <= start + total)) {
      const [left, right] = this.stretch(from, to);
      const { top, bottom } = this.#lane(proc);
      this.#pen.strokeRect(left, top, right - left, bottom - top);
    }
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
    const [left, right] = this.stretch(planned, planned + latency);
    const y = Math.round(this.#probeY(latency));
    if (!this.#isFirst('probe', y, Math.round(left))) return;
    const tone = answered ? 'blue' : 'red';
    box(this.#pen, tone, left - 1.5, y - 1, 3, 3);
    this.#pen.globalAlpha = 0.45;
    box(this.#pen, tone, left, y, right - left, 1);
    this.#pen.globalAlpha = 1;
    this.#spots.push({ left: left - 1.5, right, top: y - 4, bottom: y + 5, tip: () => probeTip(reply, answered, this.#probe) });
  }
}
