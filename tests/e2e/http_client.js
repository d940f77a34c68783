// Usage: node http_client.js URL. Tries Node's two standard clients on gort-echo.
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { buffer } = require('node:stream/consumers');

const base = process.argv[2];
const http = require(base.startsWith('https') ? 'node:https' : 'node:http');

async function main() {
  const body = randomBytes(2 << 20);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const upload = http.request(`${base}/echo`, {
    agent, method: 'PUT', headers: { Expect: '100-continue', Trailer: 'X-Sum' },
  });
  await once(upload, 'continue');
  upload.write(body);
  upload.addTrailers({ 'X-Sum': '1' });
  const [echoed] = await once(upload.end(), 'response');
  assert.ok(body.equals(await buffer(echoed)));

  const repeated = http.get(`${base}/any`, { agent, headers: { 'x-ODD': ['1', '2'] } });
  const [reply] = await once(repeated, 'response');
  assert.match(String(await buffer(reply)), /x-ODD: 1\r\nx-ODD: 2\r\n/);
  assert.equal(reply.socket ?? repeated.socket, upload.socket);
  agent.destroy();

  const fetched = await fetch(`${base}/echo`, { method: 'POST', body });
  assert.ok(body.equals(Buffer.from(await fetched.arrayBuffer())));
  assert.equal((await (await fetch(`${base}/stream/3`)).text()).split('\n').length, 4);
  assert.equal((await fetch(`${base}/bytes/9`, { method: 'HEAD' })).headers.get('content-length'), '9');
  console.log('passed');
  process.exit();
}

main();
