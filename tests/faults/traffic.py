"""Exchanges that check every byte of their replies. Each takes a connection and a `Random`."""

import collections
import functools
import json
import random
import socket
import ssl
import struct

from harness import Client
from test_websocket import BINARY, CLOSE, FIN, handshake

FILE_SIZES = {"tiny": 100, "small": 12_000, "medium": 50_000, "large": 600_000}
NORMAL = struct.pack("!H", 1000)  # a close code
MASK = b"\x01\x80\x00\xff"


class Refused(Exception):
    """A whole reply with an unexpected status."""

    def __init__(self, status, body):
        super().__init__(status, body)
        self.status, self.body = status, body


# What a client sees of a connection that ends early. Wrong bytes are an AssertionError.
# Which of the last two a cut handshake raises depends on Python's version.
CUT = (ConnectionError, EOFError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


@functools.cache
def noise(size):
    return random.Random(size).randbytes(size)


def payload(rng, most):
    """As often tens of bytes as thousands."""
    size = int(most ** rng.random())
    start = rng.randrange(1 << 20)
    return noise(2 << 20)[start:start + size]


def write_files(folder):
    for name, size in FILE_SIZES.items():
        (folder / name).write_bytes(noise(size))
    return folder


def expect(got, wanted):
    if got != wanted:
        at = next((i for i, (a, b) in enumerate(zip(got, wanted)) if a != b), "the end")
        raise AssertionError(f"got {len(got)} bytes for {len(wanted)}, which differ at {at}")


def get(target, headers=""):
    return f"GET {target} HTTP/1.1\r\nHost: h\r\n{headers}\r\n".encode()


def post(body, target="/echo"):
    head = f"POST {target} HTTP/1.1\r\nHost: h\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def post_chunks(chunks):
    head = b"POST /echo HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head + b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (*chunks, b""))


def frame(first, data):
    size = len(data)
    if size < 126:
        head = struct.pack("!BB", first, 0x80 | size)
    elif size < 1 << 16:
        head = struct.pack("!BBH", first, 0xFE, size)
    else:
        head = struct.pack("!BBQ", first, 0xFF, size)
    mask = int.from_bytes((MASK * (size // 4 + 1))[:size], "big")
    return head + MASK + (int.from_bytes(data, "big") ^ mask).to_bytes(size, "big")


class Connection(Client):
    """Reads through one buffer, as pipelined replies need."""

    def __init__(self, server, tally=None):
        super().__init__(server.port, server.scheme == "https")
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming = self.socket.makefile("rb")
        self.server_id = server.process.pid
        self.tally = collections.Counter() if tally is None else tally

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.incoming.close()
        super().close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def read(self, size):
        data = self.incoming.read(size)
        if len(data) < size:
            raise EOFError
        self.tally["bytes"] += size
        return data

    def _line(self):
        line = self.incoming.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        return line

    def body(self, status=200):
        version, code, _ = self._line().split(b" ", 2)
        expect(version, b"HTTP/1.1")
        headers = dict(line.split(b": ", 1) for line in iter(self._line, b"\r\n"))
        body = self.read(int(headers.get(b"Content-Length", 0)))
        self.tally["replies"] += 1
        if int(code) != status:
            raise Refused(int(code), body)
        return body

    def upgrade(self):
        self.send(handshake("/ws")).body(101)
        return self

    def message(self, first=FIN | BINARY):
        got, size = self.read(2)
        if size >= 126:
            size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
        data = self.read(size)
        if got == FIN | CLOSE and data[:2] != NORMAL:
            raise Refused(int.from_bytes(data[:2], "big"), data[2:])
        expect([got], [first])
        self.tally["messages"] += 1
        return data


def echo(connection, rng):
    body = payload(rng, 1 << 20)
    expect(connection.send(post(body)).body(), body)


def chunked(connection, rng):
    chunks = [payload(rng, 20_000) for _ in range(rng.randint(1, 20))]
    expect(connection.send(post_chunks(chunks)).body(), b"".join(chunks))


def pipeline(connection, rng):
    """Small enough for the sockets' buffers, since it reads only once it has sent it all."""
    bodies = [payload(rng, 1000) for _ in range(rng.randint(2, 32))]
    connection.send(b"".join(map(post, bodies)))
    for body in bodies:
        expect(connection.body(), body)


def delayed(connection, rng):
    body = payload(rng, 10_000)
    expect(connection.send(post(body, f"/echo?delay={rng.randint(1, 10)}ms")).body(), body)


def described(connection, rng):
    text = payload(rng, 10_000).hex()
    expect(json.loads(connection.send(get(f"/get?a={text}")).body())["args"]["a"][0], text)


def file(connection, rng):
    name, size = rng.choice(list(FILE_SIZES.items()))
    expect(connection.send(get(f"/files/{name}")).body(), noise(size))


def file_range(connection, rng):
    name, size = rng.choice(list(FILE_SIZES.items()))
    first, last = sorted(rng.choices(range(size), k=2))
    connection.send(get(f"/files/{name}", f"Range: bytes={first}-{last}\r\n"))
    expect(connection.body(206), noise(size)[first:last + 1])


_checksums = {}


def hog(connection, rng):
    """However it is preempted, the same work must give one server the same checksum."""
    target = f"/cpu?ms={rng.choice((1, 4))}&kind={rng.choice(('loop', 'calls', 'hash', 'alloc'))}"
    checksum = json.loads(connection.send(get(target)).body())["checksum"]
    expect(checksum, _checksums.setdefault((connection.server_id, target), checksum))


def block(connection, rng):
    ms = rng.randint(1, 10)
    reply = json.loads(connection.send(get(f"/block?ms={ms}&announce={rng.randrange(2)}")).body())
    if reply["wall_ms"] < ms:
        raise AssertionError(f"woke early: {reply}")


def disk(connection, rng):
    """The server itself compares what it reads back."""
    kb = rng.randint(1, 200)
    expect([json.loads(connection.send(get(f"/disk?kb={kb}")).body())["kb"]], [kb])


def websocket(connection, rng):
    """Ends the connection."""
    connection.upgrade()
    for _ in range(rng.randint(1, 4)):
        data = payload(rng, 200_000)
        expect(connection.send(frame(FIN | BINARY, data)).message(), data)
    expect(connection.send(frame(FIN | CLOSE, NORMAL)).message(FIN | CLOSE), NORMAL)


KEEP_ALIVE = (echo, chunked, pipeline, delayed, described, file, file_range, hog, block, disk)
EVERY_KIND = (*KEEP_ALIVE, websocket)


def one_of_each(server, rng):
    with Connection(server) as connection:
        for exchange in EVERY_KIND:
            exchange(connection, rng)
