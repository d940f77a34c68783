"""go-httpbin's routes for credentials, cookies, caches and samples, and what clients send."""

import base64
import email
import gzip
import json
import socket
import urllib.parse
import uuid
import xml.etree.ElementTree
import zlib

from harness import PATIENCE, run
from test_routes import JSON, Routes

ORIGIN = {"Origin": "http://a.test"}


def basic(credentials):
    return {"Authorization": "Basic " + base64.b64encode(credentials.encode()).decode()}


class Httpbin(Routes):
    def curl(self, target, *flags):
        result = run("curl", "-sS", "-w", "%{stderr}%{http_code}", *flags, self.server.url(target))
        return int(result.stderr), result.stdout

    def test_basic_and_bearer(self):
        right = {"authenticated": True, "user": "é", "authorized": True}
        for stem, refusal in (("basic-auth", 401), ("hidden-basic-auth", 404)):
            target = f"/{stem}/%C3%A9/b%2F:c"
            self.assertEqual(self.json(target, None, basic("é:b/:c")), right)
            for wrong in ({}, basic("é:c"), basic("a:b/:c"), {"Authorization": "Basic !"}):
                self.assertEqual(self.ask(target, None, wrong).status, refusal)
        self.assertEqual(
            self.ask("/basic-auth/a/b").headers["WWW-Authenticate"], 'Basic realm="Fake Realm"')
        self.assertEqual(self.json("/bearer", None, {"Authorization": "bearer t.1"}),
                         {"authenticated": True, "token": "t.1"})
        for wrong in ("Bearer", "Bearer a b", "Basic a"):
            reply = self.ask("/bearer", None, {"Authorization": wrong})
            self.assertEqual((reply.status, reply.headers["WWW-Authenticate"]), (401, "Bearer"))

    def test_digest(self):
        for tail in ("", "/md5", "/SHA-256?a=b,c"):
            target = f"/digest-auth/auth/u%22,/p{tail}"
            status, body = self.curl(target, "--digest", "-u", 'u",:p')
            self.assertEqual((status, json.loads(body)["user"]), (200, 'u",'))
            self.assertEqual(self.curl(target, "--digest", "-u", 'u",:q')[0], 401)
        self.assertIn("auth", self.refusal("/digest-auth/auth-int/u/p"))
        self.assertIn("SHA-256", self.refusal("/digest-auth/auth/u/p/SHA-1"))

    def test_a_path_with_a_part_too_few_or_too_many_is_not_echoed(self):
        for target in ("/basic-auth", "/basic-auth/a", "/basic-auth/a/b/c", "/hidden-basic-auth/a",
                       "/digest-auth/auth/u", "/bearer/x", "/cookies/x", "/status", "/delay",
                       "/links", "/links/1/2/3", "/range", "/image/gif"):
            reply = self.ask(target)
            self.assertEqual(json.loads(reply.body), {
                "status_code": 404,
                "error": "Not Found"
            }, target)

    def test_cookies(self):
        jar = ("-L", "-b", self.folder() / "jar")
        jar += ("-c", jar[2])
        self.assertEqual(json.loads(self.curl("/cookies/set?a=1&b=x+y", *jar)[1]),
                         {"cookies": {
                             "a": "1",
                             "b": "x y"
                         }})
        self.assertEqual(json.loads(self.curl("/cookies/delete?a", *jar)[1]),
                         {"cookies": {
                             "b": "x y"
                         }})
        for query in ("a=1%3BDomain=x", "a=%0D%0AB:1", "a%20b=1"):
            self.assertIn("cookie", self.refusal(f"/cookies/set?{query}"))

    def test_conditions(self):
        fresh = self.ask("/cache")
        for condition, validator in (("If-None-Match", "ETag"), ("If-Modified-Since",
                                                                 "Last-Modified")):
            self.assertEqual(
                self.ask("/cache", None, {
                    condition: fresh.headers[validator]
                }).status, 304)
        self.assertEqual(self.ask("/cache/60").headers["Cache-Control"], "public, max-age=60")
        for headers, status in (({}, 200), ({
                "If-None-Match": '"x", W/"t"'
        }, 304), ({
                "If-None-Match": '"x"'
        }, 200), ({
                "If-Match": '"t"'
        }, 200), ({
                "If-Match": '"x"'
        }, 412), ({
                "If-Match": "*"
        }, 200)):
            reply = self.ask("/etag/t", None, headers)
            self.assertEqual((reply.status, reply.headers["ETag"]), (status, '"t"'), headers)

    def test_ranges(self):
        whole = bytes(97 + n % 26 for n in range(200_000))
        for asked, status, part in ((None, 200, whole), ("7-120000", 206, whole[7:120001]),
                                    ("-3", 206, whole[-3:]), ("200000-", 416, b""),
                                    ("0-1,300000-", 206, b"ab"), ("0-,0-", 200, whole)):
            reply = self.ask("/range/200000", None, {"Range": f"bytes={asked}"} if asked else {})
            self.assertTrue((reply.status, reply.body) == (status, part), asked)
        reply = self.ask("/range/26?duration=1ms", None, {"Range": "bytes=0-1, 24-"})
        message = email.message_from_bytes(
            f"Content-Type: {reply.headers['Content-Type']}\n\n".encode() + reply.body)
        self.assertEqual([(part["Content-Range"], part.get_payload())
                          for part in message.get_payload()], [("bytes 0-1/26", "ab"),
                                                               ("bytes 24-25/26", "yz")])

    def test_compression(self):
        noise = {"X-Noise": base64.b64encode(self.ask("/bytes/30k").body).decode()}
        for target, unpack, flag in (("/gzip", gzip.decompress, "gzipped"),
                                     ("/deflate", zlib.decompress, "deflated")):
            reply = self.ask(target, None, noise)
            self.assertEqual(reply.headers["Content-Encoding"], target[1:])
            self.assertIs(json.loads(unpack(reply.body))[flag], True)
        shown = json.loads(
            self.curl("/brotli", "--compressed", "-H", f"X-Noise: {noise['X-Noise']}")[1])
        self.assertEqual((shown["brotli"], shown["headers"]["X-Noise"]), (True, [noise["X-Noise"]]))

    def redirect(self, url):
        reply = self.ask(f"/redirect-to?status_code=307&url={urllib.parse.quote(url)}")
        return reply.headers["Location"] if reply.status == 307 else reply.status

    def test_a_redirect_stays_on_the_site(self):
        for url in ("/get?a=//b", "get", "?x", f"http://{self.host}/get",
                    "HTTPS://u:p@127.0.0.1:1"):
            self.assertEqual(self.redirect(url), url)
        for url in ("http://a.test", "//a.test", "///a.test", " //a.test", "https:a.test",
                    "http:/a.test", "http://127.0.0.1@a.test", "http://127.0.0.1.a.test",
                    "http://a.test#@127.0.0.1", "javascript:alert(1)", "http://"):
            self.assertEqual(self.redirect(url), 403, url)
        for url, safe in (("/\\a.test", "/%5Ca.test"), ("/\t/a.test", "/%09/a.test"), ("/é",
                                                                                       "/%C3%A9")):
            self.assertEqual(self.redirect(url), safe)
        self.assertEqual(self.ask("/echo?status=302&header=Location://a.test").status, 403)

    def test_other_sites_can_be_allowed(self):
        for hosts, allowed in (("b.test, *.a.test", [0, 1, 1, 0]), ("*", [1, 1, 1, 1])):
            server = self.start("--redirect-hosts", hosts)
            self.assertEqual([server.get(f"/redirect-to?url=//{host}/").status == 302
                              for host in ("a.test", "x.a.test:1", "B.test", "xa.test")], allowed)

    def test_bytes_in_other_forms(self):
        for chunk in (1, 13, 65536):
            self.assertEqual(self.ask(f"/stream-bytes/999?seed=4&chunk_size={chunk}").body,
                             self.ask("/bytes/999?seed=4").body)
        for target, body in (("/base64/encode/%FB%FF", b"-_8="), ("/base64/-_8=", b"\xfb\xff"),
                             ("/base64/decode/+/8", b"\xfb\xff"), ("/base64/aGk", b"hi")):
            self.assertEqual(self.ask(target).body, body)
        self.assertIn("base64", self.refusal("/base64/a!"))
        ids = {uuid.UUID(self.json("/uuid")["uuid"]) for _ in range(20)}
        self.assertEqual([each.version for each in ids], [4] * 20)
        self.assertEqual([self.ask(f"/unstable?failure_rate={rate}").status for rate in (0, 1)],
                         [200, 500])
        self.assertEqual(len({self.ask("/unstable?seed=3").status for _ in range(20)}), 1)
        lines = self.ask("/jsonl?count=3&duration=3ms&jitter=1").body.splitlines()
        self.assertEqual([json.loads(line)["id"] for line in lines], [0, 1, 2])

    def test_trailers_and_a_dump(self):
        self.assertTrue(self.curl("/trailers?X-A=1", "--raw")[1].endswith(b"0\r\nX-A: 1\r\n\r\n"))
        self.assertIn(b"0\r\nServer-Timing: total_duration", self.curl("/sse?count=1", "--raw")[1])
        for name in ("Host", "content-length", "a%20b"):
            self.assertIn("name", self.refusal(f"/trailers?{name}=1"))
        self.assertRegex(
            self.ask("/dump/request?q", b"body").body,
            rb"(?s)^POST /dump/request\?q HTTP/1.1\r\n.*\r\n\r\nbody$")

    def test_samples(self):
        for kind, magic in (("png", b"\x89PNG"), ("jpeg", b"\xff\xd8\xff"), ("webp", b"RIFF"),
                            ("svg", b"<svg")):
            reply = self.ask(f"/image/{kind}")
            self.assertTrue(reply.body.startswith(magic))
            self.assertEqual(
                self.ask("/image", None, {
                    "Accept": reply.headers["Content-Type"]
                }).body, reply.body)
        self.assertEqual(self.ask("/image", None, {"Accept": "text/html"}).status, 415)
        self.assertEqual(self.json("/json")["slideshow"]["title"],
                         xml.etree.ElementTree.fromstring(self.ask("/xml").body).get("title"))
        for target, text in (("/html", "<h1>"), ("/encoding/utf8", "🦫"),
                             ("/forms/post", 'action="/post"'), ("/robots.txt", "Disallow: /deny"),
                             ("/deny", "robots"), ("/links/3/1",
                                                   '<a href="/links/3/0">0</a> 1 <a')):
            self.assertIn(text, self.ask(target).body.decode())
        self.assertEqual(self.ask("/links/3").headers["Location"], "/links/3/0")
        self.assertEqual([self.ask("/head", method=each).status for each in ("HEAD", "GET")],
                         [200, 405])

    def test_the_environment_stays_hidden(self):
        server = self.start(prefix=("env", "HTTPBIN_ENV_A=secret"))
        self.assertEqual(json.loads(server.get("/env").body), {"env": {}})


class RealClients(Routes):
    def raw(self, request):
        with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as connection:
            connection.sendall(request)
            return connection.makefile("rb").read().decode()

    def test_json_and_text_under_any_type(self):
        for kind in ("application/vnd.api+json", "application/Problem+JSON; charset=utf-8",
                     "text/json"):
            self.assertEqual(
                self.json("/post", b'{"a":1}', {"Content-Type": kind})["json"], {"a": 1})
        for kind in ("application/xml", "application/graphql", "text/csv",
                     "application/octet-stream"):
            self.assertEqual(
                self.json("/post", "<a>é</a>".encode(), {"Content-Type": kind})["data"], "<a>é</a>")
        self.assertEqual(
            self.json("/post", b"\0\1", {"Content-Type": "a/b"})["data"], "data:a/b;base64,AAE=")

    def test_a_broken_body_is_shown(self):
        for headers in (JSON, {"Content-Type": "multipart/form-data; boundary=b"}):
            shown = self.json("/anything", b'{"a":', headers)
            self.assertEqual((shown["data"], shown["json"], shown["form"]), ('{"a":', None, {}))
            self.assertTrue(shown["body_error"])

    def test_an_encoded_body_comes_back_readable(self):
        for target in ("/echo", "/echo?duplex=true", "/echo?status=201", "/any"):
            reply = self.ask(target, gzip.compress(b"hi"), {"Content-Encoding": "gzip"})
            self.assertEqual((reply.headers["Content-Encoding"], gzip.decompress(reply.body)),
                             ("gzip", b"hi"))
        self.assertIsNone(
            self.ask("/echo?size=1", b"x", {
                "Content-Encoding": "gzip"
            }).headers["Content-Encoding"])

    def test_every_route_that_tests_a_client_answers_other_origins_alike(self):
        def cors(reply):
            return {
                name: value
                for name, value in reply.headers.items() if name.startswith("Access-")
            }

        asks = {
            **ORIGIN, "Access-Control-Request-Method": "FROB",
            "Access-Control-Request-Headers": "x-a"
        }
        preflight = cors(self.ask("/get", None, asks, "OPTIONS"))
        self.assertEqual((preflight["Access-Control-Allow-Methods"].split()[-1],
                          preflight["Access-Control-Allow-Headers"]), ("FROB", "x-a"))
        for target in ("/get", "/echo", "/echo?duplex=true", "/echo?delay=bad", "/any", "/upload",
                       "/cpu?ms=0", "/block?ms=0", "/disk?kb=0", "/html", "/basic-auth/a/b", "/ws"):
            self.assertEqual(cors(self.ask(target, None, ORIGIN)), {
                "Access-Control-Allow-Origin": "*",
                "Access-Control-Expose-Headers": "*"
            }, target)
            reply = self.ask(target, None, asks, "OPTIONS")
            self.assertEqual((reply.status, cors(reply)), (200, preflight), target)
        for target in ("/files/a", "/metrics"):
            self.assertEqual(cors(self.ask(target, None, ORIGIN)), {})
        for target in ("/response-headers?X-A=1&X-B=2", "/echo?header=X-A:1&header=X-B:2"):
            self.assertEqual(
                self.ask(target, None, ORIGIN).headers["Access-Control-Expose-Headers"],
                "X-A, X-B, *")

    def test_any_token_is_a_method(self):
        for method in ("FROB", "get", "GETS", "PLAY", "M-1.x"):
            shown = self.json("/anything", b"body", method=method)
            self.assertEqual((shown["method"], shown["data"]), (method, "body"))

    def test_a_refusal_of_rare_framing_names_its_cause(self):
        post = b"POST /echo HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked"
        for request, cause in ((b"GET /\r\n\r\n", "no HTTP version"), (post + b",\r\n\r\n",
                                                                       "comma"),
                               (post + b"\r\n\r\n5; a=b\r\nhello\r\n0\r\n\r\n", "white space")):
            self.assertRegex(self.raw(request), f"(?s)^HTTP/1.1 400 .*{cause}")
