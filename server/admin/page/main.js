// Puts the page together, and passes each frame of the feed to its parts.
import { makeCharts } from './charts.js';
import { Controls } from './controls.js';
import { byId, find, make, onKey, setNotice, setText } from './dom.js';
import { explainId, explainPoint } from './explain.js';
import { follow } from './feed.js';
import { SECOND, brief, compact, count, duration, plural } from './format.js';
import { History, sum } from './history.js';
import { hideRequest, showRequest } from './request_view.js';
import { SlowList } from './slow_list.js';
import { Stories } from './stories.js';
import { followTheme } from './theme.js';
import { Timeline } from './timeline.js';
import { WorkChart } from './work_chart.js';

/** @import { Account } from './account.js' */
/** @import { Frame, Hello } from './feed.js' */

const LINK_NAMES = { live: 'Live', draining: 'Shutting down', lost: 'Disconnected' };

/** @type {Hello} */
let hello;
let history = new History(false);
/** The frames that the charts were drawn from, which a pause keeps. */
let charted = history.frames;
const timeline = new Timeline(hideRequest);
const charts = makeCharts((time) => explain(explainPoint(time, framesFor(time), hello), framesFor(time)));
const workChart = new WorkChart();
const slowList = new SlowList((id) => explain(explainId(id, hello), history.frames));
/** @type {Controls} */
const controls = new Controls(() => stories.end('takenOver'));
const stories = new Stories(controls, () => timeline.reset());

/** @param {number} time */
function framesFor(time) {
  return history.frames[0].time < Math.max(time - 2 * SECOND, charted[0].time + 1) ? history.frames : charted;
}

/** @type {(found: Promise<Account | undefined>, frames: Frame[]) => Promise<void>} */
async function explain(found, frames) {
  const account = await found;
  setNotice(byId('not-kept'), account ? '' : 'The recorder no longer has that request, or it took under 1 ms.');
  if (!account) return byId('not-kept').scrollIntoView({ block: 'nearest' });
  timeline.frame(account, frames);
  showRequest(account);
}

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

/** @param {Frame} now */
function showOwnMetrics({ metrics }) {
  const own = metrics.filter(([name]) => !name.startsWith('gort_'));
  byId('own').hidden = own.length === 0;
  byId('own-values').replaceChildren(...own.map(([name, value]) =>
    make('div', {}, make('dt', {}, name), make('dd', {}, value === null ? '–' : (Number.isInteger(value) ? brief : compact)(value)))));
}

function showLatest() {
  const now = history.frames.at(-1);
  if (!now || document.hidden) return;
  if (!timeline.paused) {
    charted = [...history.frames];
    workChart.show(charted);
  }
  for (const chart of charts) chart.show(history.points, timeline.paused);
  timeline.show([...history.frames]);
  slowList.show(now);
  showOwnMetrics(now);
  setNotice(byId('probe-trouble'), describeProbeTrouble(now));
  setText(byId('connections'), `on ${plural(now.connections, 'connection')}`);
}

/** @param {Hello} greeting */
function onHello(greeting) {
  hello = greeting;
  const { probe } = hello;
  history = new History(probe !== null);
  for (const part of [timeline, slowList, controls, stories]) part.begin(hello);
  setText(byId('server'), probe?.url ?? '');
  setText(byId('probe'), probe
    ? `of ${probe.path}, seen from outside by ${count(probe.rate)} probes a second`
    : 'of a sample of requests of every size, by their accounts');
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
  stories.end('stopped');
}

byId('request-close').onclick = () => timeline.resume();
byId('request').onkeydown = (event) => onKey(event, { Escape: () => timeline.resume() });
followTheme(() => [...charts, workChart, timeline].forEach((part) => part.draw()));
follow({ onHello, onFrames, onLost });
