// The dashboard in Firefox, where a tab behind another is really hidden. Playwright drives only its
// own build of that, so this speaks WebDriver BiDi.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { it } from 'node:test';
import { startServer, until } from './browser.mjs';

const WebSocket = createRequire(import.meta.url)('/usr/share/nodejs/ws');

async function startFirefox(t) {
  const profile = await mkdtemp(`${tmpdir()}/gort-firefox-`);
  const flags = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', '0'];
  const env = { ...process.env, HOME: profile, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1', MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' };
  const child = spawn('firefox-esr', flags, { env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  t.after(async () => {
    process.kill(-child.pid, 'SIGKILL');
    await exited;
    await rm(profile, { recursive: true, maxRetries: 3 });
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const [, url] = await until('Firefox', () => log.match(/BiDi listening on (\S+)\n/));
  const socket = new WebSocket(`${url}/session`);
  socket.on('error', () => {}); // at the kill
  await once(socket, 'open');
  const faults = [];
  socket.on('message', (text) => {
    const { params } = JSON.parse(text);
    if (params?.level === 'error') faults.push(params.text);
  });
  let lastId = 0;
  const send = async (method, params) => {
    const id = ++lastId;
    const answers = on(socket, 'message');
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [text] of answers) {
      const answer = JSON.parse(text);
      if (answer.id === id) return answer.result ?? assert.fail(`${method}: ${text}`);
    }
  };
  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  return { send, faults };
}

it('tells a whole story in a hidden tab of Firefox, and then explains a spike', { timeout: 200_000 }, async (t) => {
  const server = await startServer(t, ['--procs', '2']);
  const { send, faults } = await startFirefox(t);
  const { context } = await send('browsingContext.create', { type: 'tab' });
  const evaluate = async (expression) =>
    (await send('script.evaluate', { expression, target: { context }, awaitPromise: false })).result?.value;
  const sees = (selector, pattern) => until(`${pattern} in ${selector}`, async () =>
    pattern.test(await evaluate(`document.querySelector('${selector}').textContent`)));
  await send('browsingContext.navigate', { context, url: `http://${server.admin}/`, wait: 'complete' });
  await sees('#routes', /\/echo/);

  await evaluate("document.querySelector('#stories button:last-child').click()");
  await send('browsingContext.create', { type: 'tab' });
  await until('the tab to be hidden', () => evaluate('document.hidden'));
  await sees('#story-text', /has ended/);
  await sees('#steps', /handoff offp50 [\d.]+ m?shandoff onp50 \d/);
  await until('the load to end', async () => (await server.sched()).procs.length === 2);

  await send('browsingContext.activate', { context });
  await sees('#slow-list', /\/block/);
  await evaluate("document.querySelector('#latency canvas').focus()");
  const actions = ['\uE013', '\uE007'].flatMap((value) => [{ type: 'keyDown', value }, { type: 'keyUp', value }]);
  await send('input.performActions', { context, actions: [{ type: 'key', id: 'keys', actions }] }); // ↑, Enter
  await sees('#summary', /behind \d+ requests? to \/block/);
  await until('its mark', () => evaluate("document.querySelector('#marked').offsetWidth > 100"));
  assert.deepEqual(faults, []);
});
