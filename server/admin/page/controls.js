// The experiment's controls. They show what the server says, once that has caught up with the user.
import { byId, find, make, setNotice, setText } from './dom.js';
import { post } from './feed.js';
import { count, plural } from './format.js';

/** @import { Frame, Hello, Plan } from './feed.js' */

const SLIDER_STOPS = {
  hogs: [0, 1, 2, 4, 8, 16, 32, 64],
  blockers: [0, 1, 2, 4, 8, 16, 32, 64, 128, 256],
  parked: [0, 100, 200, 500, 1000, 2000, 5000, 10_000],
  sized: [0, 1, 2, 3, 4],
  procs: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128],
};

/** @type {Record<string, string>} gort-echo's. */
const KINDS = {
  loop: 'A loop with no calls, marked pure',
  calls: 'Small functions with checks in their prologues',
  hash: 'SHA-256 inside OpenSSL',
  alloc: 'Containers, malloc and a shared std::mutex',
};

/** @param {string} kind */
function kindChoice(kind) {
  const radio = Object.assign(make('input', {}), { type: 'radio', name: 'kind', value: kind });
  return make('label', { title: KINDS[kind] ?? '' }, radio, kind);
}

/** A number that can be typed, or chosen with a slider. */
class Counter {
  /** @type {number[]} */
  #stops = [];
  #editing = false;
  #name;
  #field;
  #slider;

  /**
   * @param {keyof SLIDER_STOPS} name
   * @param {(value: string) => void} onChange
   */
  constructor(name, onChange) {
    this.#name = name;
    this.#field = find(`[name=${name}][type=number]`, HTMLInputElement);
    this.#slider = find(`[name=${name}][type=range]`, HTMLInputElement);
    this.#slider.min = '0';
    this.#field.oninput = () => (this.#editing = true);
    this.#slider.oninput = () => {
      this.#editing = true;
      this.#put(this.#stops[this.#slider.valueAsNumber]);
    };
    for (const input of [this.#field, this.#slider]) {
      input.onblur = () => (this.#editing = false);
      input.onchange = () => {
        this.#editing = false;
        onChange(`${this.#field.valueAsNumber || 0}`);
      };
    }
    // A slider that is dragged back to where it was gives no change event.
    this.#slider.onpointerup = () => (this.#editing = false);
  }

  /** @param {Hello['limits']} limits */
  limit(limits) {
    const most = limits[this.#name];
    this.#stops = [...SLIDER_STOPS[this.#name].filter((stop) => stop < most), most];
    this.#field.max = `${most}`;
    this.#slider.max = `${this.#stops.length - 1}`;
    this.#field.disabled = this.#slider.disabled = most === 0;
  }

  /** @param {Plan} plan */
  show(plan) {
    if (!this.#editing) this.#put(plan[this.#name]);
  }

  /** @param {number} value */
  #put(value) {
    const stop = this.#stops.findLastIndex((each) => each <= value);
    if (this.#field.value !== `${value}`) this.#field.value = `${value}`;
    this.#slider.value = `${stop}`;
    this.#slider.ariaValueText = `${value}`;
    this.#slider.style.setProperty('--filled', `${(100 * stop) / Math.max(1, this.#stops.length - 1)}%`);
  }
}

/** @type {(frame: Frame, page: number) => string} */
function describeExperiment({ experiment: { owner, secondsLeft, plan, reached } }, page) {
  if (owner === 0) return 'Any change starts an experiment, which ends when this page closes.';
  const open = reached.hogs + reached.blockers + reached.parked + reached.sized;
  const wanted = plan.hogs + plan.blockers + plan.parked + plan.sized;
  const left = `${Math.floor(secondsLeft / 60)}:${`${secondsLeft % 60}`.padStart(2, '0')}`;
  const ramp = open < wanted ? `${count(open)} of ${plural(wanted, 'connection')} in place. ` : '';
  return `${ramp}The experiment ends in ${left}, or when ${owner === page ? 'this' : 'another'} page closes.`;
}

export class Controls {
  #page = 0;
  #unanswered = 0;
  #revision = 0;
  #inputs = byId('controls').getElementsByTagName('input');
  /** The server's, before the experiment and until it is back at that. */
  #usualConnections = Infinity;
  #hasHadLoad = false;
  #counters;

  /** @param {() => void} onTakeOver Called when the server has taken a change made by hand. */
  constructor(onTakeOver) {
    /** @type {(name: string, value: string) => Promise<void>} */
    const changeByHand = async (name, value) => {
      if (await this.change({ [name]: value })) onTakeOver();
    };
    const names = /** @type {(keyof SLIDER_STOPS)[]} */ (Object.keys(SLIDER_STOPS));
    this.#counters = names.map((name) => new Counter(name, (value) => changeByHand(name, value)));
    byId('controls').onchange = ({ target }) => {
      if (target instanceof HTMLInputElement && target.type === 'radio') changeByHand(target.name, target.value);
    };
    byId('stop').onclick = () => this.stop();
  }

  /** @param {Hello} hello */
  begin({ page, limits, kinds, controls }) {
    document.body.dataset.controls = `${controls}`;
    byId('kinds').replaceChildren(...kinds.map(kindChoice));
    byId('kinds').hidden = kinds.length < 2;
    this.#usualConnections = Infinity;
    this.#page = page;
    this.#revision = 0;
    for (const counter of this.#counters) counter.limit(limits);
    setNotice(byId('refusal'), '');
  }

  /**
   * Whether the frame was made after the last change.
   * @param {Frame} frame
   */
  isCurrent(frame) {
    return this.#unanswered === 0 && frame.experiment.revision >= this.#revision;
  }

  /**
   * Returns whether the server has taken it.
   * @param {Record<string, string | number>} fields
   */
  change(fields) {
    return this.#send('debug/experiment', { page: this.#page, ...fields });
  }

  stop() {
    this.#send('debug/experiment/stop', {});
  }

  /** @type {(path: string, fields: Record<string, string | number>) => Promise<boolean>} */
  async #send(path, fields) {
    ++this.#unanswered;
    const { revision, objection } = await post(path, fields);
    --this.#unanswered;
    this.#revision = Math.max(this.#revision, revision);
    setNotice(byId('refusal'), objection);
    return objection === '';
  }

  /** @param {Frame} frame */
  show(frame) {
    const { owner, plan, procsPending } = frame.experiment;
    const { connections, sched: { states } } = frame;
    const left = Math.min(connections - this.#usualConnections, states.runnable + states.blocked);
    const draining = owner === 0 && this.#hasHadLoad && left > 0;
    if (owner === 0 && !draining) this.#usualConnections = connections;
    this.#hasHadLoad = owner !== 0 || draining;
    byId('stop').ariaDisabled = `${owner === 0}`; // a disabled button would lose the focus
    setText(byId('experiment'), draining ? `Draining: ${plural(left, 'request')} of the load left.` : describeExperiment(frame, this.#page));
    const pending = `Pending: ${plural(plan.procs, 'P')}. The world cannot stop until every goroutine gives way.`;
    setNotice(byId('pending'), procsPending ? pending : '');
    if (!this.isCurrent(frame)) return;
    for (const counter of this.#counters) counter.show(plan);
    for (const input of this.#inputs) {
      if (input.type === 'radio') input.checked = plan[/** @type {keyof Plan} */ (input.name)] === input.value;
    }
  }
}
