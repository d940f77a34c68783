// A real browser as a client of the main address.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { startServer } from './browser.mjs';

/** The tests share the dashboard's browser. */
export function asAClient(browser) {
  it('speaks HTTP/2 to a browser, which can use the routes from another origin', async (t) => {
    const [secure, other] = [await startServer(t, ['--tls-cert', process.env.GORT_PEM]), await startServer(t)];
    const page = await browser().newPage({ ignoreHTTPSErrors: true });
    t.after(() => page.context().close());
    await page.goto(`https://${secure.main}/forms/post`);
    const seen = await page.evaluate(async () => {
      const hog = new AbortController();
      fetch('/cpu?ms=600000', { signal: hog.signal }).catch(() => {});
      const body = 'x'.repeat(3_000_000);
      const echoes = await Promise.all([1, 2, 3].map(async () => (await fetch('/echo', { method: 'POST', body })).text()));
      hog.abort();
      const widthOf = async (kind) => {
        const image = Object.assign(new Image(), { src: `/image/${kind}` });
        return image.decode().then(() => image.naturalWidth);
      };
      return {
        protocol: performance.getEntriesByType('navigation')[0].nextHopProtocol,
        echoed: echoes.every((each) => each === body),
        widths: await Promise.all(['png', 'jpeg', 'webp', 'svg'].map(widthOf)),
        brotli: (await (await fetch('/brotli')).json()).brotli,
        socket: await new Promise((resolve) => {
          const socket = new WebSocket(`wss://${location.host}/ws`);
          socket.onopen = () => socket.send('hi');
          socket.onmessage = (message) => resolve(message.data);
        }),
      };
    });
    assert.deepEqual(seen, { protocol: 'h2', echoed: true, widths: [128, 128, 128, 128], brotli: true, socket: 'hi' });
    await page.fill('[name=custname]', 'é');
    await Promise.all([page.waitForURL('**/post'), page.click('button')]);
    await page.locator('body', { hasText: /"custname": \[\s*"é"/ }).waitFor();

    await page.goto(`http://${other.main}/html`);
    const header = await page.evaluate(async (site) => {
      const reply = await fetch(`${site}/echo?header=X-A:1`, { method: 'FROB', headers: { 'X-B': '2' } });
      return reply.headers.get('X-A');
    }, `https://${secure.main}`);
    assert.equal(header, '1');
  });
}
