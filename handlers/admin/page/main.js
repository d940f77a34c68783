// Puts the page together, and passes each frame of the feed to its parts.
import { makeCharts } from './charts.js';
import { Controls } from './controls.js';
import { byId, find, setNotice, setText } from './dom.js';
import { follow } from './feed.js';
import { SECOND, count, duration, plural } from './format.js';
import { History, sum } from './history.js';
import { showMachine } from './machine.js';
import { Stories } from './stories.js';
import { followTheme } from './theme.js';
import { Timeline } from './timeline.js';

/** @import { Frame, Hello } from './feed.js' */

const LINK_NAMES = { live: 'Live', draining: 'Shutting down', lost: 'Disconnected' };

let history = new History();
const timeline = new Timeline(showMachine);
const charts = makeCharts((time) => timeline.explain(time));
/** @type {Controls} */
const controls = new Controls(() => stories.close());
const stories = new Stories(controls, () => timeline.reset());

/**
 * @param {keyof LINK_NAMES} state
 * @param {string} alert
 */
function showLink(state, alert = '') {
  document.body.dataset.link = state;
  setText(byId('link'), LINK_NAMES[state]);
  setNotice(byId('alert'), alert);
  find('#panel', HTMLFieldSetElement).disabled = state !== 'live';
}

/** @param {Frame} now */
function describeProbeTrouble(now) {
  const { recent } = history.lastSecond();
  const failed = sum(recent, (frame) => frame.probesFailed);
  if (failed > 0) return `${plural(failed, 'probe')} failed`;
  const silence = now.time - Math.min(...now.waiting);
  const silent = silence > SECOND && recent.every((frame) => frame.replies.length === 0);
  return silent ? `No reply for ${duration(silence, 2)}` : '';
}

function showLatest() {
  const now = history.frames.at(-1);
  if (!now || document.hidden) return;
  for (const chart of charts) chart.show(history.points);
  timeline.show([...history.frames]);
  stories.show(now);
  setNotice(byId('probe-trouble'), describeProbeTrouble(now));
  setText(byId('connections'), `on ${plural(now.connections, 'connection')}`);
}

/** @param {Hello} hello */
function onHello(hello) {
  const { probe } = hello;
  history = new History();
  timeline.reset();
  controls.begin(hello);
  stories.begin(hello);
  setText(byId('server'), probe?.url ?? '');
  setText(byId('probe'), probe ? `seen from outside by ${count(probe.rate)} probes a second, log scale` : 'not probed');
}

/** @param {Frame[]} frames */
function onFrames(frames) {
  let changed = false;
  for (const frame of frames) {
    changed = history.add(frame) || changed;
    stories.add(frame);
  }
  const now = frames[frames.length - 1];
  showLink(now.draining ? 'draining' : 'live');
  controls.show(now);
  // A few times a second is as much as one can read, and the browser shares the server's cores.
  if (changed) showLatest();
}

/** @param {string} why */
function onLost(why) {
  const stale = history.frames.length > 0 ? ' These are the last readings.' : '';
  showLink('lost', `${why}${stale} Trying again every second.`);
  stories.close();
}

followTheme(() => [...charts, timeline].forEach((part) => part.draw()));
follow({ onHello, onFrames, onLost });
