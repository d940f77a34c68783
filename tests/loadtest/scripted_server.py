"""A loopback HTTP server that answers, or misbehaves, as a test tells it to."""

import socket
import socketserver
import threading
from collections import namedtuple

Request = namedtuple("Request", "number head body")


def ok(body=b"", status=b"200 OK", headers=b""):
    return b"HTTP/1.1 %s\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


class _Connection(socketserver.StreamRequestHandler):
    def handle(self):
        self.served = 0
        try:
            while self._serve_one():
                self.served += 1
        except ConnectionError:
            pass

    def _serve_one(self):
        head, length = b"", 0
        while (line := self.rfile.readline()) != b"\r\n":
            if not line:
                return False
            head += line
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
        body = self.rfile.read(length) if self.server.reads_bodies else length
        with self.server.changed:
            request = Request(len(self.server.requests), head, body)
            self.server.requests.append(request)
            self.server.changed.notify_all()
        self.open = True
        self.server.script(self, request)
        return self.open

    def send(self, data):
        self.request.sendall(data)

    def close(self):
        self.open = False


class ScriptedServer(socketserver.ThreadingTCPServer):
    """Calls script(connection, request) for each request, on a thread for each connection.

    Without reads_bodies, request.body is the body's length and the script reads connection.rfile.
    """

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, script, reads_bodies=True):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.script = script
        self.reads_bodies = reads_bodies
        self.requests = []
        self.changed = threading.Condition()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def await_requests(self, count):
        with self.changed:
            if not self.changed.wait_for(lambda: len(self.requests) >= count, timeout=60):
                raise TimeoutError(f"only {len(self.requests)} of {count} requests came")

    def stop(self):
        self.shutdown()
        self.server_close()
