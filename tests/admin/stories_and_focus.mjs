// Stories and controls, on small screens and by keyboard.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertFramed, isInSight, sees, type, until } from './browser.mjs';

const tell = (page, title) => page.getByRole('button', { name: title }).click();
const step = (page, name) => page.locator('#steps button', { has: page.getByText(name, { exact: true }) });

export function storiesAndFocus(start) {
  it('keeps a story in sight, and goes on with it after a refusal', async (t) => {
    const { page, server } = await start(t, ['--procs', '2'], { viewport: { width: 800, height: 650 } });
    for (const viewport of [{ width: 800, height: 650 }, { width: 390, height: 760 }, { width: 1366, height: 650 }]) {
      await page.setViewportSize(viewport);
      for (const [title, chart] of [['Parked connections', '#goroutines'], ['Requests of every size', '#work'], ['Hogs and preemption', '#latency']]) {
        await page.locator('#threads').scrollIntoViewIfNeeded();
        await tell(page, title);
        for (const part of ['#story', `${chart} .plot`, '[href=metrics]', '#save', '#theme']) {
          assert.ok(await isInSight(page, part), `${part} in ${title} at ${viewport.width} px`);
        }
      }
    }

    await step(page, 'off').click();
    await type(page, 'hogs', 100);
    await sees(page, '#refusal', /hogs must be a whole number from 0 to 64/);
    await until('the old value', async () => (await page.inputValue('#hogs')) === '4');
    await sees(page, '#steps [aria-current=true]', /offno reply/);
    for (const mode of ['cooperative', 'go', 'demand']) {
      await step(page, mode).click();
      await until(mode, async () => (await server.sched()).preempt === mode);
    }
    await sees(page, '#steps', /demandp50/);
    await page.click('#stop');
    await sees(page, '#story-text', /was stopped/);
    await until('the old settings', async () => (await server.sched()).procs.length === 2);
    await sees(page, '#steps', /offno reply[^]*demandp50/);
  });

  it('compares the policies on requests of every size', async (t) => {
    const { page } = await start(t);
    await tell(page, 'Requests of every size');
    const figure = async (name) => {
      await step(page, name).click();
      await sees(page, '#steps [aria-current=true]', /[\d.]× its work/);
      return parseFloat(await step(page, name).locator('b').innerText());
    };
    assert.ok((await figure('go')) > (await figure('demand')));
    await sees(page, '#slowdowns', /demand[\d.]+×go[\d.]+×/);
  });

  it('can be used by keyboard alone, with the focus in sight', async (t) => {
    const { page } = await start(t, ['--procs', '1', '--preempt', 'go'], { viewport: { width: 1366, height: 650 } });
    await type(page, 'hogs', 2);
    await sees(page, '#latency .p50', /\d\d(\.\d)? ms/);
    await page.focus('[href=metrics]');
    const visited = [];
    while (!visited.includes('search')) {
      await page.keyboard.press('Tab');
      const { name, outlined } = await page.$eval(':focus', (element) => ({
        name: element.id || element.name || element.closest('section, header').id,
        outlined: getComputedStyle(element.type === 'radio' ? element.parentElement : element).outlineStyle === 'solid',
      }));
      visited.push(name);
      assert.ok(outlined && (await isInSight(page, ':focus')), `the focus on ${visited}`);
      if (name === 'latency' || name === 'timeline') assert.ok(await isInSight(page, ':focus + .key-hints'));
    }
    assert.ok(['procs', 'stop', 'latency', 'timeline'].every((name) => visited.includes(name)), `${visited}`);

    await page.press('#latency canvas', 'ArrowUp');
    await page.keyboard.press('Enter');
    await assertFramed(page);
    await page.press('#stop', 'Enter');
    await page.locator('#stop[aria-disabled=true]:focus').waitFor();
  });

  it('ends blocking calls that wait for a P when it is stopped', async (t) => {
    const { page, server } = await start(t, ['--procs', '1', '--handoff', 'off']);
    await type(page, 'blockers', 256);
    await until('the calls to queue', async () => (await server.sched()).states.runnable > 30);
    await page.click('#stop');
    await page.locator('#stop[aria-disabled=true]').waitFor();
    const before = (await server.sched()).counters.blocking_calls;
    await until('the load to end', async () => (await server.sched()).goroutines < 40);
    await sees(page, '#experiment', /Any change/);
    assert.ok((await server.sched()).counters.blocking_calls - before < 10);
  });
}
