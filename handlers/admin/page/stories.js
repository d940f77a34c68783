// Plays a story: takes its steps in order, and notes what each one measured.
import { byId, make, setText } from './dom.js';
import { SECOND, duration, plural } from './format.js';
import { latencyOf, sum } from './history.js';
import { storiesWithin } from './story_book.js';

/** @import { Controls } from './controls.js' */
/** @import { Frame, Hello } from './feed.js' */
/** @import { Story } from './story_book.js' */

const STEP_LENGTH = 8 * SECOND;
/** What the step before left in the queues is not this step's doing. */
const WARM_UP = 1.5 * SECOND;
/** The server ends a step that no other follows. */
const LAST_STEP_SECONDS = 60;

/**
 * @typedef {object} Playing
 * @property {Story} story
 * @property {number} index
 * @property {number} since
 * @property {boolean} advances Until the user picks a step.
 * @property {number[]} latencies
 */

export class Stories {
  /** @type {Playing | null} */
  #playing = null;
  #page = 0;
  #now = 0;
  #controls;
  #onPlay;

  /**
   * @param {Controls} controls
   * @param {() => void} onPlay
   */
  constructor(controls, onPlay) {
    this.#controls = controls;
    this.#onPlay = onPlay;
  }

  /** @param {Hello} hello */
  begin({ page, limits }) {
    this.#page = page;
    this.close();
    byId('stories').replaceChildren(...storiesWithin(limits).map((story) => {
      const button = make('button', {}, make('b', {}, story.title), make('small', {}, story.gist));
      button.ariaPressed = 'false';
      button.disabled = limits.hogs === 0;
      button.onclick = () => {
        const again = this.#playing?.story === story;
        this.close();
        if (again) return this.#controls.stop();
        button.ariaPressed = 'true';
        this.#open(story);
      };
      return button;
    }));
  }

  /** Leaves the experiment as it is. */
  close() {
    this.#playing = null;
    byId('story').hidden = true;
    for (const button of byId('stories').children) button.ariaPressed = 'false';
  }

  /** @param {Story} story */
  #open(story) {
    setText(byId('story-title'), story.title);
    byId('steps').replaceChildren(...story.steps.map(({ name }, index) => {
      const button = make('button', {}, make('small', {}, name), make('b', {}, '–'));
      button.onclick = () => this.#play(story, index, false);
      return button;
    }));
    byId('story').hidden = false;
    this.#play(story, 0, true);
    this.#onPlay();
  }

  /** @type {(story: Story, index: number, advances: boolean) => void} */
  #play(story, index, advances) {
    this.#playing = { story, index, since: this.#now, advances, latencies: [] };
    this.#controls.change({ ...story.steps[index].plan, seconds: LAST_STEP_SECONDS });
    setText(byId('story-text'), story.steps[index].text);
    [...byId('steps').children].forEach((button, i) => (button.ariaCurrent = `${i === index}`));
  }

  /** @param {Frame} frame */
  add(frame) {
    this.#now = frame.time;
    if (!this.#playing) return;
    if (this.#controls.isCurrent(frame) && frame.experiment.owner !== this.#page) return this.close();

    const { story, index, since, advances, latencies } = this.#playing;
    for (const [planned, latency] of frame.replies) {
      if (planned > since + WARM_UP) latencies.push(latency);
    }
    const done = (frame.time - since) / STEP_LENGTH;
    if (advances && done >= 1 && index + 1 < story.steps.length) this.#play(story, index + 1, true);
  }

  /** @param {Frame} frame */
  show(frame) {
    if (!this.#playing) return;
    const { story, index, since, advances, latencies } = this.#playing;
    const button = /** @type {HTMLElement} */ (byId('steps').children[index]);
    button.style.setProperty('--filled', `${advances ? (100 * (frame.time - since)) / STEP_LENGTH : 100}%`);
    if (frame.time - since < WARM_UP + SECOND) return;

    const latency = latencies.length > 0 && latencyOf(latencies, frame);
    const figures = {
      latency: latency ? `p50 ${duration(latency.p50, 2)}` : 'no reply',
      threads: plural(sum(Object.values(frame.threadStates), Number), 'thread'),
    };
    setText(/** @type {HTMLElement} */ (button.lastChild), figures[story.figure]);
  }
}
