// Plays a story: takes its steps in order, and notes what each one measured.
import { byId, find, make, setText } from './dom.js';
import { SECOND, duration, plural } from './format.js';
import { latencyOf, slowdownOf, sum } from './history.js';
import { storiesFor } from './story_book.js';

/** @import { Controls } from './controls.js' */
/** @import { Frame, Hello, Work } from './feed.js' */
/** @import { Story } from './story_book.js' */

const STEP_LENGTH = 8 * SECOND;
/** What the step before left in the queues is not this step's doing. */
const WARM_UP = 1.5 * SECOND;
/** The server ends a step that no other follows. */
const LONGEST_STEP_SECONDS = 60;

const ENDINGS = {
  told: 'The story has ended, and so has its load.',
  stopped: 'The story was stopped, and so was its load.',
  takenOver: 'The story was stopped, and the experiment goes on with the new settings.',
};

/**
 * @typedef {object} Playing
 * @property {Story} story
 * @property {number} index
 * @property {number} since
 * @property {boolean} advances Until the user picks a step.
 * @property {number[]} latencies
 * @property {Work[]} work
 */

/** @type {(playing: Playing, frame: Frame) => string} */
function figureOf({ story, latencies, work }, frame) {
  if (story.figure === 'threads') return plural(sum(Object.values(frame.threadStates), Number), 'thread');
  if (story.figure === 'slowdown') return work.length > 0 ? `${slowdownOf(work) ?? '–'} its work` : 'no reply';
  const latency = latencies.length > 0 && latencyOf(latencies, frame);
  return latency ? `p50 ${duration(latency.p50, 2)}` : 'no reply';
}

export class Stories {
  /** @type {Playing | null} */
  #playing = null;
  /** @type {Map<Story, HTMLElement>} */
  #buttons = new Map();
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
    byId('story-close').onclick = () => {
      if (this.#playing) this.#controls.stop();
      this.#close();
      byId('pause').focus();
    };
  }

  /** @param {Hello} hello */
  begin(hello) {
    this.#page = hello.page;
    this.#close();
    this.#buttons = new Map(storiesFor(hello).map((story) => {
      const button = make('button', {}, make('b', {}, story.title), make('small', {}, story.gist));
      button.ariaPressed = 'false';
      button.onclick = () => (this.#playing?.story === story ? this.#controls.stop() : this.#open(story));
      return [story, button];
    }));
    byId('stories').replaceChildren(...this.#buttons.values());
  }

  /**
   * Leaves the experiment as it is, and the figures in sight.
   * @param {keyof ENDINGS} how
   */
  end(how) {
    if (!this.#playing) return;
    this.#setPlaying(null);
    setText(byId('story-text'), `${ENDINGS[how]} Click a step to see it again.`);
  }

  #close() {
    this.#setPlaying(null);
    byId('story').hidden = true;
    delete find('main', HTMLElement).dataset.figure;
  }

  /** @param {Playing | null} playing */
  #setPlaying(playing) {
    this.#playing = playing;
    for (const [story, button] of this.#buttons) button.ariaPressed = `${story === playing?.story}`;
    [...byId('steps').children].forEach((button, i) => (button.ariaCurrent = `${i === playing?.index}`));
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
    find('main', HTMLElement).dataset.figure = story.figure;
    this.#play(story, 0, true);
    this.#onPlay();
    byId('story').scrollIntoView({ block: 'start' });
  }

  /** @type {(story: Story, index: number, advances: boolean) => void} */
  #play(story, index, advances) {
    this.#setPlaying({ story, index, since: this.#now, advances, latencies: [], work: [] });
    this.#controls.change({ ...story.steps[index].plan, seconds: LONGEST_STEP_SECONDS });
    setText(byId('story-text'), story.steps[index].text);
  }

  /**
   * Called for every frame, in a hidden tab too.
   * @param {Frame} frame
   */
  add(frame) {
    this.#now = frame.time;
    if (!this.#playing) return;
    const { owner } = frame.experiment;
    if (this.#controls.isCurrent(frame) && owner !== this.#page) return this.end(owner === 0 ? 'stopped' : 'takenOver');

    const { story, index, since, advances, latencies, work } = this.#playing;
    const counts = (/** @type {number} */ start) => start > since + WARM_UP;
    latencies.push(...frame.replies.filter(([planned]) => counts(planned)).map(([, latency]) => latency));
    work.push(...frame.work.filter(([end, , total]) => counts(end - total)));
    const button = /** @type {HTMLElement} */ (byId('steps').children[index]);
    const done = (frame.time - since) / STEP_LENGTH;
    button.style.setProperty('--filled', `${advances ? 100 * done : 100}%`);
    if (counts(frame.time - SECOND)) setText(/** @type {HTMLElement} */ (button.lastChild), figureOf(this.#playing, frame));
    if (!advances || done < 1) return;
    if (index + 1 < story.steps.length) return this.#play(story, index + 1, true);
    this.end('told');
    this.#controls.stop();
  }
}
