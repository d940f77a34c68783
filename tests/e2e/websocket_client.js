// Talks to the WebSocket echo at the URL given, through the `ws` package. Run by test_websocket.py.
"use strict";
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { once } = require("node:events");
const WebSocket = require("ws");

async function open(query = "", protocols = []) {
  const socket = new WebSocket(process.argv[2] + query, protocols);
  await once(socket, "open");
  return socket;
}

async function expectEcho(socket, data) {
  const [echoed, isBinary] = await once(socket, "message");
  assert.equal(isBinary, typeof data !== "string");
  assert.ok(echoed.equals(Buffer.from(data)), `the echo of ${data.length} bytes differs`);
}

async function expectClose(socket, code, reason) {
  const [got, text] = await once(socket, "close");
  assert.deepEqual([got, text.toString()], [code, reason]);
}

async function main() {
  const socket = await open("", ["chat", "other"]);
  assert.equal(socket.protocol, "chat");
  const sizes = [0, 1, 125, 126, 4096, 4097, 65535, 65536, 8 << 20];
  for (const data of ["", "héllo 😀", "é".repeat(100000), ...sizes.map((n) => randomBytes(n))]) {
    socket.send(data);
    await expectEcho(socket, data);
  }

  socket.send("one ", { fin: false });
  socket.ping("between");
  assert.equal((await once(socket, "pong"))[0].toString(), "between");
  socket.send("two");
  await expectEcho(socket, "one two");
  socket.close(4000, "done");
  await expectClose(socket, 4000, "done");

  const limited = await open("?max_message_size=1000&max_fragment_size=7");
  limited.send("é".repeat(500));
  await expectEcho(limited, "é".repeat(500));
  limited.send(randomBytes(4 << 20));
  await expectClose(limited, 1009, "max_message_size is 1000 bytes");
  console.log("passed");
}

main();
