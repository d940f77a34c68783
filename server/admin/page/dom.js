// Building the page. Text goes in as text nodes only, and the server's policy enforces that.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @param {string} id */
export const byId = (id) => find(`#${id}`, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{className?: string, title?: string, tone?: string}} options `tone` names a colour.
 * @param {...(Node | string)} children
 */
export function make(tag, { tone, ...properties }, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (tone) element.style.setProperty('--tone', `var(--${tone})`);
  element.append(...children);
  return element;
}

/** @param {string} tone */
export const swatch = (tone) => make('i', { className: 'swatch', tone });

/**
 * Leaves equal text alone, so that it stays selected and is not read aloud again.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLElement} element
 * @param {string} text Empty hides the element.
 */
export function setNotice(element, text) {
  setText(element, text);
  element.hidden = text === '';
}

/**
 * Runs the action of a key that is pressed without a modifier.
 * @type {(event: KeyboardEvent, actions: Record<string, () => void>) => void}
 */
export function onKey(event, actions) {
  if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[event.key]();
}

/** @typedef {{title: string, tone?: string, rows: [name: string, value: string][]}} Tip */

/**
 * @param {Tip} tip
 * @param {{clientX: number, clientY: number}} pointer
 */
export function showTip({ title, tone, rows }, { clientX, clientY }) {
  const gap = 14;
  const box = byId('tooltip');
  box.replaceChildren(
    make('b', {}, tone ? swatch(tone) : '', title),
    make('dl', {}, ...rows.flatMap(([name, value]) => [make('dt', {}, name), make('dd', {}, value)])),
  );
  box.hidden = false;
  box.style.left = '0';
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${at + 2 * gap + size < room ? at + gap : at - gap - size}px`;
  box.style.top = beside(clientY, box.offsetHeight, innerHeight);
  box.style.left = beside(clientX, box.offsetWidth, innerWidth);
}

export function hideTip() {
  byId('tooltip').hidden = true;
}
