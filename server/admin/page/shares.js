// Each route's part of a P's time, pixel by pixel, for runs that are too short to draw one by one.

export class Shares {
  /** @type {Map<string, number>} The time of each route on all Ps, within the view. */
  totals = new Map();
  /** @type {Map<string, Float32Array>[]} For each P and route, the part of each pixel's time. */
  columns = [];
  #from;
  #to;
  #pixels;

  /** @param {{from: number, to: number, pixels: number}} view */
  constructor({ from, to, pixels }) {
    this.#from = from;
    this.#to = to;
    this.#pixels = Math.max(1, Math.ceil(pixels));
  }

  /**
   * Counts a route's time, which was `busy` between `start` and `end`.
   * @type {(route: string, start: number, end: number, busy: number) => number}
   */
  count(route, start, end, busy) {
    const inView = Math.max(0, Math.min(end, this.#to) - Math.max(start, this.#from));
    const density = Math.min(1, busy / Math.max(1, end - start));
    this.totals.set(route, (this.totals.get(route) ?? 0) + inView * density);
    return density;
  }

  /**
   * The same, and adds it to the columns.
   * @type {(proc: number, route: string, start: number, end: number, busy: number) => void}
   */
  spread(proc, route, start, end, busy) {
    const density = this.count(route, start, end, busy);
    const routes = (this.columns[proc] ??= new Map());
    const parts = routes.get(route) ?? new Float32Array(this.#pixels);
    routes.set(route, parts);
    const [left, right] = [start, end].map((time) => ((time - this.#from) / (this.#to - this.#from)) * this.#pixels);
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(right, this.#pixels); ++x) {
      parts[x] += density * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
}
