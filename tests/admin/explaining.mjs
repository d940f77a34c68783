// What the page says of requests is true, and the same in all its parts.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { it } from 'node:test';
import { assertFramed, findTip, sees, type, until } from './browser.mjs';

const shareInLegend = async (page, route) => Number((await page.innerText('#routes')).match(`${route} ([\\d.]+)%`)?.[1] ?? 0);

export function explaining(start) {
  it('leads from the list to a request, its waterfall and its place in time', async (t) => {
    const { page, server } = await start(t);
    const trace = '0af7651916cd43dd8448eb211c80319c';
    await sees(page, '#latency .p50', /\d/);
    await fetch(`http://${server.main}/delay/150ms?key=hush`, { headers: { traceparent: `00-${trace}-b7ad6b7169203331-01` } });
    await sees(page, '#slow-list', /GET \/delay\/150ms/);
    await page.fill('#search', 'nonsense');
    await sees(page, '#slow-none', /id must be 16 hexadecimal digits/);
    await page.fill('#search', ` ${trace.toUpperCase()} `);
    await page.click('#slow-list li:only-child button');
    await sees(page, '#summary', /[Ss]lept for 1\d\d ms/);
    await sees(page, '#waterfall', /parked: sleep1\d\d ms/);
    await assertFramed(page);
    assert.doesNotMatch(await page.innerText('main'), /hush/);

    await page.reload(); // the feed begins anew, so only the recorder knows of that time
    await page.fill('#search', '/delay/150ms');
    await page.click('#slow-list li:only-child button');
    await sees(page, '#left-out', /From the recorder/);
    await assertFramed(page);
  });

  it('gives each route its share when zoomed out, and saves what it shows', async (t) => {
    const { page } = await start(t);
    await type(page, 'hogs', 4);
    for (let i = 0; i < 3; ++i) await page.click('#zoom-out');
    await until('the hogs to fill the view', async () => (await shareInLegend(page, '/cpu')) > 60);
    await page.click('#pause');
    await sees(page, '#save', /this view/);
    const [cpu, echo] = [await shareInLegend(page, '/cpu'), await shareInLegend(page, '/echo')];
    const painted = await page.$eval('#timeline .plot canvas', (canvas) => {
      const { data } = canvas.getContext('2d').getImageData(64, canvas.height - 50, canvas.width - 64, 30);
      const pixels = Array.from({ length: data.length / 4 }, (_, i) => data[4 * i] - data[4 * i + 2]);
      return { amber: pixels.filter((red) => red > 40).length, blue: pixels.filter((red) => red < -40).length };
    });
    assert.ok(painted.blue / (painted.amber + painted.blue) < (3 * echo + 5) / 100, JSON.stringify([painted, cpu, echo]));

    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
    const slices = JSON.parse(await readFile(await download.path())).traceEvents.filter(({ ph }) => ph === 'X');
    const saved = slices.filter(({ name }) => name === '/cpu').reduce((total, { dur }) => total + dur, 0);
    assert.ok(Math.abs((100 * saved) / 1.6e6 - cpu) < 2, `${saved} µs of /cpu against ${cpu}%`);
    assert.ok(slices.every(({ ts, dur }) => ts >= 0 && dur >= 0 && ts + dur <= 1.6e6));

    for (let i = 0; i < 15; ++i) await page.click('#zoom-in');
    await sees(page, '#span', /^50 µs$/);
    for (let moves = 0; moves < 5; ++moves) {
      await page.press('#timeline .plot canvas', '-');
      await page.keyboard.press('ArrowLeft');
      const { x, y, width, height } = await page.locator('#timeline .plot').boundingBox();
      await page.mouse.move(x + width - 0.5, y + height - 24 - moves);
      await page.evaluate(() => new Promise(requestAnimationFrame));
      const [tip, chip] = [await page.innerText('#tooltip b'), await page.innerText('#ps')];
      const whole = (await shareInLegend(page, '/cpu')) === 100; // or the edge may be between two
      if (whole) assert.equal(chip.match(/G\d+/)[0], tip.match(/G\d+/)[0]);
    }
  });

  it("gives a probe's times so that they add up, and counts probes apart", async (t) => {
    const { page, server } = await start(t, ['--procs', '1']);
    await sees(page, '#requests .probes', /^(19|20)\d$/);
    await sees(page, '#requests .requests', /^\d$/);
    await Promise.all(Array.from({ length: 60 }, () => fetch(`http://${server.main}/get`)));
    await sees(page, '#requests .requests', /^[3-6]\d$/);

    await page.click('#pause');
    const tip = await findTip(page, /Probe of \/echo[^]*running/, [20, 28, 36, 44, 52, 60, 68]);
    const [total, ...parts] = [...tip.matchAll(/(\d+)\.(\d{3}) ms/g)].map(([, ms, us]) => Number(ms + us));
    assert.equal(parts.reduce((a, b) => a + b), total, tip);
  });
}
