"""Does what the dashboard's page does, without a browser."""

import http.client
import json
import time
from urllib.parse import urlencode

from harness import PATIENCE, Case

LEVELS = 12
LAST = LEVELS - 1


def admin(server, method, target, headers=None, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.admin_port, timeout=PATIENCE)
    try:
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()


def thread_names(server):
    names = set()
    for task in server.proc("task").iterdir():
        try:
            names.add((task / "comm").read_text().strip())
        except (FileNotFoundError, ProcessLookupError):
            pass  # it has just ended
    return names


def settings(server):
    sched = server.sched()
    return sched["preempt"], sched["handoff"], len(sched["procs"])


def waiting_by_level(sched):
    return [level["waiting"] for level in sched["levels"]]


def routes_run(frame):
    return {run[3] for run in frame["runs"]}


def endings(frame):
    return {run[8] for run in frame["runs"]}


def oldest_wait(frame):
    """In seconds."""
    return (frame["time"] - min(frame["waiting"], default=frame["time"])) / 1e6


class Page:
    def __init__(self, server):
        self._server = server
        connection = http.client.HTTPConnection("127.0.0.1", server.admin_port, timeout=PATIENCE)
        connection.request("GET", "/debug/live")
        self._feed = connection.getresponse()
        self.hello = self.frame()

    def frame(self):
        return json.loads(self._feed.readline())

    def until(self, condition, what):
        """Returns the first frame from now on that meets the condition."""
        give_up = time.monotonic() + PATIENCE
        while not condition(frame := self.frame()):
            if time.monotonic() > give_up:
                raise AssertionError(f"timed out waiting for {what}: {str(frame)[:2000]}")
        return frame

    def post(self, **fields):
        form = urlencode({"page": self.hello["page"], **fields})
        return admin(self._server, "POST", "/debug/experiment", body=form)

    def change(self, **fields):
        reply = self.post(**fields)
        assert reply.status == 204, reply.text

    def close(self):
        self._feed.close()


class DashboardCase(Case):
    def open(self, server):
        page = Page(server)
        self.addCleanup(page.close)
        return page
