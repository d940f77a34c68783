// One request: its sentence and its waterfall.
import { toneOfPart, wordsForPart } from './account.js';
import { byId, make, setText } from './dom.js';
import { duration } from './format.js';

/** @import { Account } from './account.js' */

/** @type {(account: Account, part: string) => HTMLElement[]} */
const barsOf = ({ spans, start, total }, part) => spans.filter((span) => span.part === part).map((span) => {
  const title = `${duration(span.end - span.start)}${span.merged ? ', with shorter parts merged into it' : ''}`;
  const bar = make('i', { className: span.merged ? 'merged' : '', tone: toneOfPart(part), title });
  bar.style.left = `${(100 * (span.start - start)) / total}%`;
  bar.style.width = `${(100 * (span.end - span.start)) / total}%`;
  return bar;
});

/** @param {Account} account */
export function showRequest(account) {
  const { id, title, summary, facts, parts, total } = account;
  setText(byId('request-title'), title);
  setText(byId('request-total'), `${duration(total)}${id && `, id ${id}`}`);
  setText(byId('summary'), summary);
  setText(byId('facts'), facts.join(' · '));
  byId('waterfall').replaceChildren(...parts.flatMap(([part, time]) => [
    make('dt', {}, wordsForPart(part)),
    make('dd', { className: 'time' }, duration(time)),
    make('dd', { className: 'bars' }, ...barsOf(account, part)),
  ]));
  const card = byId('request');
  card.hidden = false;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: 'start' });
}

export function hideRequest() {
  const card = byId('request');
  if (card.contains(document.activeElement)) byId('pause').focus();
  card.hidden = true;
}
