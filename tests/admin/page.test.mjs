// The dashboard as a user meets it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, before, describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { asAClient } from './as_a_client.mjs';
import {
  assertFramed, choose, clickLatestLatency, findTip, launch, milliseconds, openDashboard, sees, startServer, type, until,
} from './browser.mjs';
import { explaining } from './explaining.mjs';
import { storiesAndFocus } from './stories_and_focus.mjs';

describe('the dashboard', () => {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  asAClient(() => browser);

  async function start(t, flags = ['--procs', '1'], options = {}) {
    const server = await startServer(t, flags);
    return { server, page: await openDashboard(t, browser, server, options) };
  }

  explaining(start);
  storiesAndFocus(start);

  it('shows live readings that fit a laptop, in both themes', async (t) => {
    const { page } = await start(t, ['--procs', '3', '--preempt', 'go'], { colorScheme: 'dark' });
    await sees(page, '#latency .p99', /\d [µm]?s/);
    await sees(page, '#requests .probes', /^[1-9]\d\d$/);
    await sees(page, '#routes', /\/echo/);
    assert.equal(await page.locator('#ps .p').count(), 3);
    assert.ok(await page.isChecked('[name=preempt][value=go]'));

    const overflowing = await page.$$eval('html, aside, .card, .card header, .card h3, .readings, .levels, .levels > div', (parts) =>
      parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.outerHTML.slice(0, 60)));
    assert.deepEqual(overflowing, []);

    const laneBrightness = () => page.$eval('#timeline .plot canvas', (canvas) =>
      canvas.getContext('2d').getImageData(70, 1, 1, 1).data[0]);
    assert.ok((await laneBrightness()) < 80);
    await page.click('#theme');
    assert.ok((await laneBrightness()) > 180);
  });

  it('shows hogs in the last level, and one level under the other policies', async (t) => {
    const { page } = await start(t);
    await sees(page, '#levels', /L11/);
    const between = [0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 13, 26, 51, 102].map((ms) => `${ms} ms`);
    assert.deepEqual(await page.locator('#levels span').allTextContents(), ['< 0.2 ms', ...between, '205 ms +']);

    await type(page, 'hogs', 3);
    await sees(page, '#levels .occupied', /^205 ms \+L112$/);
    await sees(page, '#ps .level', /^L11$/);
    await findTip(page, /\/cpu[^]*Level\s+11\s/);
    await findTip(page, /\/echo[^]*Level\s+0\s/);

    await choose(page, 'preempt', 'go');
    await sees(page, '#levels > .occupied:only-child', /only demand/);
    await sees(page, '#ps .level', /^L0$/);
  });

  it('marks the levels that a quota has paused', async (t) => {
    const { page, server } = await start(t);
    await sees(page, '#levels', /L11/);
    const sched = await server.sched();
    const levels = sched.levels.map((level, index) => ({ ...level, paused: index >= 10 }));
    const frames = [{ sched: { ...sched, levels, cpu_quota: 0.5 }, threadStates: {}, runs: [], bundles: [], time: 0 }];
    const shown = await page.evaluate(async (frames) => {
      (await import('./machine.js')).showMachine(frames, 0, false);
      const parts = document.querySelectorAll('#levels-state, #levels .paused small');
      return [...parts].map((part) => part.textContent);
    }, frames);
    assert.deepEqual(shown, ['quota 0.5 CPU', 'L10', 'L11']);
  });

  it('stays live and in control while the scheduler starves', async (t) => {
    const { page, server } = await start(t);
    await choose(page, 'preempt', 'off');
    await type(page, 'hogs', 2);
    await sees(page, '#probe-trouble', /No reply for/);
    const early = await milliseconds(page, '#latency .max');
    await until('the latency to grow', async () => (await milliseconds(page, '#latency .max')) > early + 300);
    assert.match(await findTip(page, /\/cpu/), /still running/);

    await clickLatestLatency(page);
    await sees(page, '#summary', /behind 1 request to \/cpu, and is still unanswered/);
    await assertFramed(page);
    await page.keyboard.press('Escape');

    await type(page, 'procs', 2);
    await sees(page, '#pending', /Pending: 2 Ps/);
    assert.ok((await page.locator('#pending').boundingBox()).y < 680, 'it needs no scrolling');
    await choose(page, 'preempt', 'demand');
    await sees(page, '#ps', /P1/);
    await page.locator('#pending').waitFor({ state: 'hidden' });
    await page.locator('#probe-trouble').waitFor({ state: 'hidden' });

    await page.goto('about:blank');
    await until('the experiment to end', async () => {
      const { procs, goroutines } = await server.sched();
      return procs.length === 1 && goroutines < 3;
    });
  });

  it('pauses, zooms and explains the timeline', async (t) => {
    const { page } = await start(t, ['--procs', '1', '--preempt', 'go']);
    await choose(page, 'kind', 'hash');
    await page.press('[name=hogs][type=range]', 'ArrowRight');
    await page.press('[name=hogs][type=range]', 'ArrowRight');
    await sees(page, '#threads .heldThreads', /[12]/);
    await until('a slow echo', async () => (await milliseconds(page, '#latency .p50')) > 10);
    await page.click('#pause');
    await sees(page, '#machine-state', /at the edge/);

    await sees(page, '#span', /^200 ms$/);
    const picture = () => page.$$eval('#timeline .plot canvas, #work canvas', (all) => all.map((each) => each.toDataURL()).join());
    const [paused, countdown] = [await picture(), await page.textContent('#experiment')];
    await until('the feed to go on', async () => (await page.textContent('#experiment')) !== countdown);
    assert.equal(await picture(), paused);
    assert.match(await findTip(page, /\/cpu[^]*hold/), /Ran\s+[\d.]+ .?s on P0/);

    await page.mouse.wheel(0, -200);
    await sees(page, '#span', /^100 ms$/);
    await page.click('#zoom-out');
    await sees(page, '#span', /^200 ms$/);
    for (let i = 0; i < 12; ++i) await page.press('#timeline .plot canvas', '+');
    await sees(page, '#span', /^50 µs$/);
    await page.keyboard.press(' ');
    await sees(page, '#pause', /Pause/);
    await sees(page, '#span', /^200 ms$/);

    await clickLatestLatency(page);
    await sees(page, '#summary', /aited [\d.]+ ms.* behind [12] requests? to \/cpu/);
    await assertFramed(page);
    assert.match(await findTip(page, /\/echo/), /Queued\s+[\d.]+ .?s, after its socket was ready/);
  });

  it("shows the load report's widest tables whole on a laptop", async (t) => {
    const near = (path) => fileURLToPath(new URL(path, import.meta.url));
    const env = { ...process.env, PYTHONPATH: near('../../loadtest') };
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    t.after(() => page.close());
    await page.setContent(execFileSync('/usr/bin/python3', ['-B', near('wide_report.py')], { env, encoding: 'utf8' }));
    const hidden = await page.$$eval('.scroll', (all) => all.map((each) => each.scrollWidth - each.clientWidth));
    assert.ok(hidden.length >= 2 && hidden.every((pixels) => pixels === 0), `${hidden}`);
  });

  it('says when the server is frozen or gone, and finds it again', async (t) => {
    const { page, server } = await start(t);
    server.child.kill('SIGSTOP');
    await sees(page, '#alert', /not answering/);
    await server.kill();
    await sees(page, '#alert', /gone/);
    assert.ok(await page.isDisabled('#hogs'));

    const next = await startServer(t, ['--procs', '2'], server.admin);
    await sees(page, '#ps', /P1/);
    assert.ok(await page.isHidden('#alert'));
    await choose(page, 'handoff', 'off');
    await until('the change', async () => !(await next.sched()).handoff);
  });

  it("takes no orders from a page on the server's other port", async (t) => {
    const { page, server } = await start(t);
    await choose(page, 'handoff', 'off');
    await until('the change', async () => !(await server.sched()).handoff);

    const other = await browser.newPage();
    t.after(() => other.close());
    await other.goto(`http://${server.main}/healthz`);
    const answered = other.waitForResponse(/experiment/);
    const stop = `http://${server.admin}/debug/experiment/stop`;
    await other.evaluate((url) => fetch(url, { method: 'POST', mode: 'no-cors' }), stop);
    assert.equal((await answered).status(), 403);
    assert.equal((await server.sched()).handoff, false);
  });
});
