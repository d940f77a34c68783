// The list of what the flight recorder has kept.
import { titleOf } from './account.js';
import { toneOfRoute } from './canvas.js';
import { byId, find, make, setNotice, swatch } from './dom.js';
import { findRequests } from './feed.js';
import { MS, SECOND, duration } from './format.js';

/** @import { Frame, Hello, Recorded } from './feed.js' */

const REFRESH_EVERY = SECOND;
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });

/** @type {(text: string) => Record<string, string>} */
function queryFor(text) {
  if (text === '') return {};
  return { [text.startsWith('/') ? 'path' : text.length < 32 ? 'id' : 'traceparent']: text };
}

export class SlowList {
  #search = find('#search', HTMLInputElement);
  #order = find('#order', HTMLSelectElement);
  #list = byId('slow-list');
  #shown = { count: -1, time: -Infinity };
  #asked = 0;
  #onPick;

  /** @param {(id: string) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
    this.#search.oninput = this.#order.onchange = () => this.#refresh();
  }

  /** @param {Hello} hello */
  begin({ routes }) {
    this.#shown = { count: -1, time: -Infinity };
    byId('route-names').replaceChildren(...routes.filter((route) => route.startsWith('/')).map((route) => new Option(route)));
  }

  /** @param {Frame} frame */
  show({ time, slowRequests }) {
    if (slowRequests === this.#shown.count || time - this.#shown.time < REFRESH_EVERY) return;
    if (this.#list.querySelector(':hover, :focus-visible')) return; // rows must not move under the user
    this.#shown = { count: slowRequests, time };
    this.#refresh();
  }

  async #refresh() {
    const asked = ++this.#asked;
    const text = this.#search.value.trim();
    const { requests, objection } = await findRequests(queryFor(text));
    if (asked !== this.#asked) return;
    if (this.#order.value === 'newest') requests.sort((a, b) => b.monotonic_us - a.monotonic_us);
    this.#list.replaceChildren(...requests.map((request) => make('li', {}, this.#row(request))));
    const none = text ? 'The recorder has none that matches.' : 'No request has taken a millisecond yet.';
    setNotice(byId('slow-none'), requests.length > 0 ? '' : objection || none);
  }

  /** @param {Recorded} request */
  #row(request) {
    const button = make('button', { title: request.summary },
      make('b', {}, duration(request.total_ms * MS)),
      make('span', {}, swatch(toneOfRoute(request.route)), titleOf(request)),
      make('span', {}, request.summary),
      make('small', {}, clock.format(new Date(request.time))));
    button.onclick = () => this.#onPick(request.id);
    return button;
  }
}
