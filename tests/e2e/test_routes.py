"""httpbin's routes and the shaping of the echo, through Python's client and curl."""

import base64
import collections
import http.client
import json
import random
import re
import resource
import socket
import time

from harness import PATIENCE, Case, run, wait_until

BINARY_DATA = random.Random(1).randbytes(100_000)
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


def from_data_url(url, media_type="application/octet-stream"):
    start, _, digits = url.partition(",")
    assert start == f"data:{media_type};base64", start
    return base64.b64decode(digits, validate=True)


class Routes(Case):
    def setUp(self):
        self.server = self.start("--procs", 2)
        self.host = f"127.0.0.1:{self.server.port}"
        self.client = http.client.HTTPConnection(self.host, timeout=PATIENCE)
        if self.server.scheme == "https":
            self.client.connect = lambda: setattr(self.client, "sock", self.server.connect().socket)
        self.addCleanup(self.client.close)

    def ask(self, target, body=None, headers=(), method=None):
        self.client.request(method or ("POST" if body else "GET"), target, body, dict(headers))
        reply = self.client.getresponse()
        reply.body = reply.read()
        return reply

    def json(self, *request, **options):
        reply = self.ask(*request, **options)
        self.assertEqual(reply.status, 200, reply.body[:300])
        self.assertEqual(reply.headers["Content-Type"], "application/json; charset=utf-8")
        return json.loads(reply.body.decode())

    def refusal(self, *request):
        reply = self.ask(*request)
        self.assertEqual(reply.status, 400, request[0])
        if reply.headers.get_content_type() == "text/plain":
            return reply.body.decode()
        error = json.loads(reply.body.decode())
        self.assertEqual((error["status_code"], error["error"]), (400, "Bad Request"))
        return error["detail"]


class Inspection(Routes):
    def body_error(self, body, headers):
        return self.json("/post", body, headers)["body_error"]

    def test_get_has_every_argument_and_header(self):
        client = self.server.connect()
        target = "/get?a=1&b=x+y&a=2&none&q=caf%C3%A9&sure=100%"
        client.socket.sendall(
            f"GET {target} HTTP/1.1\r\nhost: h:1\r\nx-tWo: b\r\nX-TWO: a\r\n\r\n".encode()
        )
        seen = json.loads(client.reply().body)
        del seen["server"], seen["connection"]  # see test_http2.py
        self.assertEqual(
            seen,
            {
                "args": {"a": ["1", "2"], "b": ["x y"], "none": [""], "q": ["café"],
                         "sure": ["100%"]},
                "headers": {"Host": ["h:1"], "X-Two": ["b", "a"]},
                "method": "GET",
                "origin": "127.0.0.1",
                "url": f"http://h:1{target}",
            },
        )

    def test_each_method_has_its_route_and_anything_takes_all(self):
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            for path in (f"/{method.lower()}", "/anything", "/anything/a/b"):
                seen = self.json(path, method=method)
                self.assertEqual(
                    [seen[key] for key in ("method", "url", "data", "files", "form", "json")],
                    [method, f"http://{self.host}{path}", "", {}, {}, None],
                )
            self.assertEqual(self.ask("/get", method=method).status, 405)
            self.assertIn(method, self.ask(f"/{method.lower()}").headers["Allow"])

    def test_a_proxy_speaks_for_the_client(self):
        proxied = {"X-Forwarded-For": "192.0.2.7 , 192.0.2.8", "X-Forwarded-Proto": "https"}
        seen = self.json("/get", headers=proxied)
        self.assertEqual((seen["origin"], seen["url"]), ("192.0.2.7", f"https://{self.host}/get"))
        self.assertEqual(self.json("/ip", headers=proxied)["origin"], "192.0.2.7")
        whole = "http://example.test/get?a=/"
        self.assertEqual(self.json(whole, headers={"Host": "other"})["url"], whole)

    def test_what_is_not_utf8_comes_back_exactly(self):
        for bad in (b"caf\xe9", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe2\x82"):
            escaped = "".join(f"%{byte:02X}" for byte in bad)
            seen = self.json(f"/post?{escaped}={escaped}", f"a={escaped}", {**FORM, "X-Bad": bad})
            [(name, [value])] = seen["args"].items()
            agent = self.json("/user-agent", headers={"User-Agent": bad})["user-agent"]
            for url in (name, value, seen["form"]["a"][0], seen["headers"]["X-Bad"][0], agent):
                self.assertEqual(from_data_url(url), bad)
            self.assertIn("the N of /bytes/N", self.refusal(f"/bytes/{escaped}"))

    def test_a_binary_body_comes_back_exactly_under_any_type(self):
        for kind in ("image/png", "text/plain", *FORM.values(), *JSON.values()):
            seen = self.json("/post", BINARY_DATA, {"Content-Type": f"{kind}; a=b"})
            self.assertEqual(from_data_url(seen["data"], kind), BINARY_DATA)
            self.assertEqual((seen["form"], seen["json"]), ({}, None))
        for body in (b"\0", b"a\0", b"ab\0", BINARY_DATA * 40):
            self.assertTrue(from_data_url(self.json("/post", body)["data"]) == body)

    def test_text_and_forms(self):
        text = 'é\0\x1b[2J\r\n"\\😀'
        seen = self.json("/post", text.encode(), {"Content-Type": "Text/Plain"})
        self.assertEqual(seen["data"], text)
        seen = self.json("/post?a=0", "a=1&b=%C3%A9+x&a=5%", FORM)
        self.assertEqual(seen["form"], {"a": ["1", "5%"], "b": ["é x"]})
        many = "&".join(f"{number}=" for number in range(100_000))
        self.assertEqual(len(self.json("/post", many, FORM)["form"]), 100_000)
        self.assertRegex(self.body_error(many + "&more=", FORM), "100,?000")

    def test_json_is_kept_to_the_digit_and_at_any_depth(self):
        value = {"z": [10**30, None, "é"], "a": {"b": True}}
        for text in (json.dumps(value), f"\ufeff {json.dumps(value, indent=1)}\r\n"):
            seen = self.json("/post", text.encode(), JSON)
            self.assertEqual((seen["json"], seen["data"]), (value, text))
        deep = b"[" * 300_000 + b"]" * 300_000
        self.assertTrue(self.ask("/post", deep, JSON).body.endswith(b'"json": %s\n}\n' % deep))
        for bad in ('{"a":}', '1, "url": 2', "{}\0}", "\ufeff\ufeff1", " ", "[" * 300_000):
            self.assertIn("the body is not JSON", self.body_error(bad.encode(), JSON))
        self.assertIn("line 2, column 1", self.body_error("[1,\n]", JSON))
        self.assertLess(len(self.body_error('"' + "a" * 10_000, JSON)), 300)

    def test_multipart_from_curl(self):
        folder = self.folder()
        (folder / "binary").write_bytes(BINARY_DATA)
        (folder / "text").write_bytes(b"--\r\nline\r\n")
        fields = ("a=1", "a=", "é=ü", "f=@binary", 'f=@text;filename="x; name=y"')
        options = [word for field in fields for word in ("-F", field)]
        seen = json.loads(run("curl", *options, self.server.url("/post"), cwd=folder).stdout)
        self.assertEqual(seen["form"], {"a": ["1", ""], "é": ["ü"]})
        binary, text = seen["files"]["f"]
        self.assertEqual((from_data_url(binary), text), (BINARY_DATA, "--\r\nline\r\n"))

    def test_multipart_as_people_write_it(self):
        kind = {"Content-Type": 'multipart/form-data; charset=utf-8; Boundary="a b"'}
        body = (
            'preamble\n--a b \ncontent-disposition: form-data; name="q\\"\\x"\n\n--a bc\nx--a b\n'
            '--a b\nContent-Disposition: form-data; filename=""; name=unchosen\n\n\n'
            "--a b\n\nnameless\n"
            "--a b\nContent-Disposition: form-data; name=f; filename*=UTF-8''a\n\nfile\n"
            "--a b--\nepilogue"
        )
        for end in ("\n", "\r\n"):
            seen = self.json("/post", body.replace("\n", end), kind)
            self.assertEqual(seen["form"], {'q"\\x': [f"--a bc{end}x--a b"], "unchosen": [""]})
            self.assertEqual(seen["files"], {"f": ["file"]})
        for cut in range(1, body.index("--a b--") + 7):
            self.assertIn("the multipart body", self.body_error(body[:cut], kind))
        for bad, headers, cause in (
            (body, {"Content-Type": "multipart/form-data"}, "no boundary"),
            ("--a b\nA: b\nvalue\n--a b--", kind, "no empty line"),
            ("--a b\n" * 100_001 + "--a b--", kind, "more than 100000 parts"),
        ):
            self.assertIn(cause, self.body_error(bad, headers))

    def test_head_announces_the_length_of_get(self):
        for target in ("/get", "/anything", "/other", "/delay/0", "/bytes/1m", "/echo?size=1m",
                       "/drip?delay=0&duration=0", "/status/418"):
            head = self.ask(target, method="HEAD")
            self.assertEqual(int(head.headers["Content-Length"]), len(self.ask(target).body))

    def test_a_page_elsewhere_may_call_but_without_cookies(self):
        asked = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "x-a"}
        for target in ("/put", "/status/500"):
            reply = self.ask(target, headers=asked, method="OPTIONS")
            self.assertEqual((reply.status, reply.body), (200, b""))
            self.assertEqual(reply.headers["Access-Control-Allow-Headers"], "x-a")
        reply = self.ask("/get", headers={"Origin": "http://example.test"})
        self.assertEqual(reply.headers["Access-Control-Allow-Origin"], "*")
        self.assertNotIn("Access-Control-Allow-Credentials", reply.headers)


class Replies(Routes):
    def test_status(self):
        for code in range(200, 600):
            self.assertEqual(self.ask(f"/status/{code}").status, code)
        self.assertEqual(self.ask("/status/307").headers["Location"], "/redirect/1")
        self.assertIn("Basic", self.ask("/status/401").headers["WWW-Authenticate"])
        self.assertIn("Basic", self.ask("/status/407").headers["Proxy-Authenticate"])

    def test_weights_give_their_shares(self):
        for target, outcome, shares in (
            ("/status/200:3,500,404:0", lambda r: r.status, {200: 75, 500: 25}),
            ("/echo?status=503:20%,404:30", lambda r: r.status, {503: 20, 404: 30, 200: 50}),
            ("/echo?size=1:33.3,2:66.7,3:0", lambda r: len(r.body), {1: 33.3, 2: 66.7}),
            ("/echo?close=25", lambda r: r.will_close, {True: 25, False: 75}),
        ):
            counts = collections.Counter(outcome(self.ask(target)) for _ in range(1000))
            self.assertEqual(counts.keys(), shares.keys())
            for value, percent in shares.items():  # over six standard deviations
                self.assertAlmostEqual(counts[value], percent * 10, delta=100, msg=target)

    def test_bytes_follow_the_seed_in_constant_memory(self):
        long = self.ask("/bytes/200001?seed=-7").body
        self.assertEqual((len(long), len(set(long))), (200_001, 256))
        for size in (0, 1, 65_536, 65_537):
            self.assertEqual(self.ask(f"/bytes/{size}?seed=-7").body, long[:size])
        others = {self.ask(f"/bytes/16{query}").body for query in ("", "?seed=", "?seed=7")}
        self.assertEqual(len(others | {long[:16]}), 4)
        before = self.server.status("VmHWM")
        url = self.server.url("/bytes/128MiB")
        size = run("curl", "-o", "/dev/null", "-w", "%{size_download}", url).stdout
        self.assertEqual(int(size), 128 << 20)
        self.assertLess(self.server.status("VmHWM") - before, 32 << 10)

    def test_redirects_count_down_to_get(self):
        for query, site, kind in (("", "", "relative"),
                                  ("?absolute=true", f"http://{self.host}", "absolute")):
            hops = [f"/redirect/3{query}"]
            while (reply := self.ask(hops[-1])).status == 302:
                hops.append(reply.headers["Location"])
            steps = [f"/{kind}-redirect/2", f"/{kind}-redirect/1", "/get"]
            self.assertEqual(hops[1:], [site + step for step in steps])

    def test_requested_headers_are_set_and_cannot_run_or_split(self):
        for target in (
            "/response-headers?X-A=1&X-A=b:c&content-type=text/html",
            "/echo?header=X-A:1&header=X-A:+b:c&header=content-type:text/html",
        ):
            headers = self.ask(target, "<script>", FORM).headers
            self.assertEqual(headers.get_all("X-A"), ["1", "b:c"])
            self.assertEqual(headers.get_all("Content-Type"), ["text/html"])
            self.assertEqual(headers["Content-Security-Policy"], "sandbox")
            self.assertEqual(headers["X-Content-Type-Options"], "nosniff")
        for form in ("/response-headers?{}={}", "/echo?header={}:{}"):
            for name, value, cause in (
                ("A", "b%0D%0AX-New:+1", r'free of control characters, not "b\x0D\x0AX-New'),
                ("A", "%1B[2J", r"\x1B[2J"),
                ("A%0AB", "c", "name must be letters"),
                ("", "c", "name must be letters"),
                ("content-length", "1", "does not set itself"),
                ("Transfer-Encoding", "chunked", "does not set itself"),
            ):
                self.assertIn(cause, self.refusal(form.format(name, value)))
            self.assertTrue(self.ask(form.format("Connection", "close")).will_close)

    def test_a_refusal_names_the_parameter_and_its_cap(self):
        time_cap = ("600s", "-1", "601", "10m1ms", "nan", "inf", "1x", "1s1", "s")
        size_cap = ("4294967296", "4294967297", "5g", "-1", "1.5", "1k1", "9" * 400)
        code_cap = ("200 to 599", "199", "600", "2e2", "ok")
        for form, name, (cap, *values) in (
            ("/delay/{}", "/delay/D", time_cap),
            ("/drip?delay={}", "delay", time_cap),
            ("/drip?duration={}", "duration", time_cap),
            ("/sse?delay={}", "delay", time_cap),
            ("/sse?duration={}", "duration", time_cap),
            ("/echo?delay={}", "delay", time_cap),
            ("/echo?delay=0:100,{}:0", "delay", time_cap),
            ("/bytes/{}", "/bytes/N", size_cap),
            ("/drip?numbytes={}", "numbytes", (*size_cap, "0")),
            ("/echo?size={}", "size", size_cap),
            ("/status/{}", "/status/N", (*code_cap, "")),
            ("/drip?code={}", "code", code_cap),
            ("/echo?status={}", "status", code_cap),
            ("/stream/{}", "/stream/N", ("100000", "100001", "1/2")),
            ("/sse?count={}", "count", ("1 to 1000000", "0", "1000001")),
            ("/redirect/{}", "/redirect/N", ("1 to 1000", "0", "1001")),
            ("/bytes/1?seed={}", "seed", ("2^63", "x", str(2**63))),
            ("/echo?close={}", "close", ("100", "101", "soon")),
            ("/echo?header={}", "header", ("NAME:VALUE", "A")),
            ("/echo?status={}", "status", ("100", "500:60,503:41", "500,503", "500:-1", "500:nan")),
            ("/status/{}", "/status/N", ("1e9", "500:0", "500:x,200", "500:inf")),
        ):
            for value in values:
                pattern = f"{name} must be .*{re.escape(cap)}.*, not "
                self.assertRegex(self.refusal(form.format(value)), pattern)
        self.assertEqual(self.ask("/bytes/4GiB", method="HEAD").status, 200)

    def test_shapes_combine_on_any_echo(self):
        for path in ("/echo", "/any/path"):
            began = time.monotonic()
            reply = self.ask(f"{path}?delay=20ms:90,30ms:10&status=503&close=true", "a", JSON)
            self.assertGreaterEqual(time.monotonic() - began, 0.02)
            self.assertEqual((reply.status, reply.body, reply.will_close), (503, b"a", True))
            self.assertEqual(reply.headers["Content-Type"], "application/json")
            for size in (0, 100_000):
                reply = self.ask(f"{path}?size={size}&close=false", "a", JSON)
                self.assertEqual((len(reply.body), reply.will_close), (size, False))
                self.assertEqual(reply.headers["Content-Type"], "application/octet-stream")

    def test_parameters_that_are_not_shapes_stay_ignored(self):
        for target in (
            "/echo?x=%zz&sizes=1&a=status&mystatus=500",
            "/echo?x=%&status=&delay&size=&header=&close=",
            "/orders?status=open&size=large&delay=none&header=yes&close=never",
            "/orders?status=1&size=10x20&delay=3days&close=2024-01-01",
            "/orders?status=404,500&size=9,10",
        ):
            reply = self.ask(target, "body")
            self.assertEqual((reply.status, reply.body, reply.will_close), (200, b"body", False))
        self.assertIn("600s", self.refusal("/orders?delay=1h"))


class Waiting(Routes):
    def test_delay_reads_seconds_and_units(self):
        for text in ("0.02", ".02", "20ms", "0m0.01s10ms", "20000%C2%B5s"):
            began = time.monotonic()
            reply = self.ask(f"/delay/{text}", "[1]", JSON)
            self.assertGreaterEqual(time.monotonic() - began, 0.02)
            self.assertIn("initial_delay;dur=20.00;", reply.headers["Server-Timing"])
            self.assertEqual(json.loads(reply.body)["json"], [1])

    def test_stream_has_a_line_for_each_id(self):
        reply = self.ask("/stream/150?a=b")
        lines = [json.loads(line) for line in reply.body.splitlines()]
        self.assertTrue(reply.chunked)
        self.assertEqual([line["id"] for line in lines], list(range(150)))
        self.assertEqual(list(lines[-1]), ["id", "args", "headers", "origin", "url"])

    def test_drip_spreads_its_bytes_over_the_duration(self):
        for count in (2, 3, 1_000_000):
            began = time.monotonic()
            reply = self.ask(f"/drip?delay=20ms&duration=50ms&numbytes={count}&code=503")
            self.assertGreaterEqual(time.monotonic() - began, 0.07)
            self.assertEqual((reply.status, reply.chunked, reply.body), (503, False, b"*" * count))
        reply = self.server.connect().ask("/drip?delay=0&duration=10m&numbytes=2").reply_head()
        self.assertEqual(reply.read1(), b"*")
        self.assertEqual(self.ask("/drip?delay=0&duration=10m&numbytes=1").body, b"*")

    def test_sse_sends_numbered_events(self):
        began = time.time()
        reply = self.ask("/sse?count=500&duration=50ms&delay=10ms")
        self.assertEqual(reply.headers.get_content_type(), "text/event-stream")
        self.assertRegex(reply.body, rb"\A(event: ping\ndata: .*\n\n)+\Z")
        events = [json.loads(data) for data in re.findall(rb"data: (.*)", reply.body)]
        self.assertEqual([event["id"] for event in events], list(range(500)))
        self.assertTrue(began + 0.059 <= events[-1]["timestamp"] / 1000 <= time.time())

    def test_waits_end_when_the_client_has_gone(self):
        for leave in ("close", "reset"):
            silent = [self.server.connect().ask(target) for target in
                      ("/delay/600", "/echo?delay=10m", "/drip?delay=10m", "/sse?delay=10m")]
            streams = [self.server.connect().ask(target) for target in
                       ("/drip?delay=0&duration=10m&numbytes=9999", "/sse?duration=10m&count=9999",
                        "/bytes/4GiB", "/echo?size=4GiB", "/stream/100000")]
            for client in streams:
                client.reply_head().close()
            for client in silent + streams:
                getattr(client, leave)()
            wait_until(lambda: self.server.metric("gort_http_open_connections") == 0, "closes")

    def test_a_half_closed_client_gets_its_pipelined_replies_in_order(self):
        client = self.server.connect()
        for target in ("/echo?status=201", "/echo?delay=30ms&status=202", "/delay/30ms",
                       "/drip?delay=10ms&duration=20ms&code=203", "/echo?status=204"):
            client.ask(target)
        socket.socket.shutdown(client.socket, socket.SHUT_WR)  # beneath TLS, if there is any
        with client.socket.makefile("rb") as replies:
            codes = re.findall(rb"HTTP/1.1 (\d+) ", replies.read())
        self.assertEqual(codes, [b"201", b"202", b"200", b"203", b"204"])

    def test_a_reply_does_not_wait_for_the_delay_behind_it(self):
        client = self.server.connect()
        request = "GET /echo?{} HTTP/1.1\r\nHost: h\r\n\r\n"
        client.socket.sendall((request.format("size=1") + request.format("delay=10m")).encode())
        self.assertEqual(len(client.reply().body), 1)

    def test_a_shutdown_ends_events_and_lets_a_drip_finish(self):
        server = self.start("--drain-timeout", "1h")
        waiting = server.connect().ask("/sse?delay=10m")
        events = server.connect().ask("/sse?duration=10m").reply_head()
        drip = server.connect().ask("/drip?delay=0&duration=300ms").reply_head()
        server.process.terminate()
        self.assertEqual(events.read().count(b"event: ping"), 1)
        self.assertEqual(waiting.reply().body, b"")
        self.assertEqual(drip.read(), b"*" * 10)
        self.assertEqual(server.exit_status(), 0)


class Crowd(Case):
    def test_ten_thousand_delays_wait_together_on_a_few_threads(self):
        count = 10_000
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard < count + 300:
            self.skipTest(f"the hard descriptor limit is {hard}")
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        server = self.start("--procs", 2, "--header-timeout", "1h")
        if "tsan.so" in server.proc("maps").read_text():
            self.skipTest("TSan cannot follow so many goroutines")
        idle_threads = server.status("Threads")
        clients = [server.connect() for _ in range(count)]
        # They can end by then only if hundreds of them wait at a time.
        give_up = time.monotonic() + PATIENCE
        for number, client in enumerate(clients):
            client.ask(f"/delay/1?n={number}")
        for number, client in enumerate(clients):
            self.assertEqual(json.loads(client.reply().body)["args"], {"n": [str(number)]})
            self.assertLess(time.monotonic(), give_up)
            client.ask("/delay/600")
        # On the way there, one that stalls on a page fault is held and borrows a thread.
        wait_until(lambda: server.metric('gort_goroutines_by_state{state="waiting"}') >= count
                   and server.status("Threads") <= idle_threads + 4, "all to wait on no thread")
        self.assertFalse(any(client.answered() for client in clients))
        for client in clients:
            client.reset()  # or its port would stay taken for a minute
