// Starts the real gort-echo, from the folder $GORT_BIN, and opens its dashboard in Chromium.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const PATIENCE_MS = 60_000; // only a hang should reach it

export async function until(what, condition) {
  const giveUp = Date.now() + PATIENCE_MS;
  for (;;) {
    const result = await condition();
    if (result) return result;
    assert.ok(Date.now() < giveUp, `timed out waiting for ${what}`);
    await sleep(50);
  }
}

export function launch() {
  const onPath = () => execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath(), args: ['--disable-gpu'] });
}

export async function startServer(t, flags = [], admin = '127.0.0.1:0') {
  const addresses = ['--listen', '127.0.0.1:0', '--admin', admin];
  const child = spawn(`${process.env.GORT_BIN}/gort-echo`, [...addresses, ...flags], { env: {} });
  const exited = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), exited);
  t.after(kill);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const [, main, address] = await until('the server', () => log.match(/listening on (\S+)[^]*admin on (\S+)\n/));
  const sched = async () => (await fetch(`http://${address}/debug/sched`)).json();
  return { child, kill, main, admin: address, sched };
}

/** The test fails on any exception, breach of the policy, or request to another address. */
export async function openDashboard(t, browser, server, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).host !== server.admin && faults.push(request.url()));
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`http://${server.admin}/`);
  await sees(page, '#link', /Live/);
  return page;
}

/** Waits until the element shows text that matches. */
export const sees = (page, selector, pattern) => page.locator(selector, { hasText: pattern }).first().waitFor();

/** A duration on the page, in milliseconds. */
export async function milliseconds(page, selector) {
  const [, number, unit] = (await page.textContent(selector)).match(/([\d.]+) (µs|ms|s)/) ?? [];
  return number * { µs: 0.001, ms: 1, s: 1000 }[unit];
}

export async function type(page, name, value) {
  await page.fill(`#${name}`, `${value}`);
  await page.press(`#${name}`, 'Enter');
}

export const choose = (page, name, value) => page.click(`[name=${name}][value=${value}]`);

/** Sweeps the pointer along the timeline's last lane, or other rows of pixels, until a tip matches, and returns that tip. */
export async function findTip(page, pattern, rows = [-24]) {
  const { x, y, width, height } = await page.locator('#timeline .plot').boundingBox();
  let step = 0;
  return until(`a tip like ${pattern}`, async () => {
    await page.mouse.move(x + width - 2 - ((step++ * 5) % (width - 70)), y + ((height + rows[step % rows.length]) % height));
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const tip = (await page.isVisible('#tooltip')) ? await page.innerText('#tooltip') : '';
    return pattern.test(tip) && tip;
  });
}

export async function clickLatestLatency(page) {
  const chart = page.locator('#latency canvas');
  await chart.click({ position: { x: (await chart.boundingBox()).width - 6, y: 30 } });
}

/** Whether all of the element is on the screen, with nothing over it. */
export const isInSight = (page, selector) => page.$eval(selector, (element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const shows = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
  return left >= 0 && right <= innerWidth && shows(top + 2) && shows(bottom - 2);
});

/** The request is marked on the timeline, fills most of it, and can be seen with its waterfall. */
export async function assertFramed(page) {
  await page.locator('#marked').waitFor();
  const [mark, plot] = await Promise.all(['#marked', '#timeline .plot'].map((each) => page.locator(each).boundingBox()));
  assert.ok(mark.x > plot.x + 64 && mark.x + mark.width <= plot.x + plot.width + 3, 'it is in the frame');
  assert.ok(mark.width > plot.width / 2, 'it fills the frame');
  assert.ok(await isInSight(page, '#waterfall'));
  assert.ok(await isInSight(page, '#timeline .plot'));
}
