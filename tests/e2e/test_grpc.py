"""gRPC through grpcio and grpcurl. Health and reflection are read by Debian's own .proto files."""

import importlib
import json
import queue
import socket
import sys
import tempfile
import unittest
from pathlib import Path

import grpc

import certificates
from harness import FOREVER, PATIENCE, PROGRAMS, Case, run, wait_until

Code = grpc.StatusCode
FOLDER = tempfile.TemporaryDirectory(prefix="gort-e2e-")
STANDARD = Path("/usr/share/grpc-proto/grpc")


def compiled(proto):
    run("protoc", f"-I{proto.parent}", f"--python_out={FOLDER.name}", proto).check_returncode()
    importlib.invalidate_caches()
    return importlib.import_module(f"{proto.stem}_pb2")


sys.path.append(FOLDER.name)
echo = compiled(Path(__file__).parents[2] / "handlers/src/grpc/echo.proto")
health = compiled(STANDARD / "health/v1/health.proto")
reflection = compiled(STANDARD / "reflection/v1/reflection.proto")
Ask = echo.EchoRequest


class Grpc(Case):
    def serve(self, *flags):
        self.server = self.start("--procs", 1, *flags)
        self.address = f"127.0.0.1:{self.server.port}"
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        if self.server.scheme == "https":
            root = grpc.ssl_channel_credentials(certificates.root().read_bytes())
            self.channel = grpc.secure_channel(self.address, root, options)
        else:
            self.channel = grpc.insecure_channel(self.address, options)
        self.addCleanup(self.channel.close)

    def method(self, shape, path, reply):
        return getattr(self.channel, shape)(path, lambda it: it.SerializeToString(),
                                            reply.FromString)

    def echo(self, name):
        shape = {"ServerStream": "unary_stream", "ClientStream": "stream_unary",
                 "BidiStream": "stream_stream"}.get(name, "unary_unary")
        return self.method(shape, f"/gort.echo.v1.Echo/{name}", echo.EchoReply)

    def failure(self, call, *arguments, **options):
        with self.assertRaises(grpc.RpcError) as caught:
            call(*arguments, **options)
        return caught.exception.code(), caught.exception.details()


class Echo(Grpc):
    def test_unary_returns_the_message_and_tells_who_got_it(self):
        for flags in ((), certificates.flags()):
            self.serve("--name", "blue", *flags)
            payload = bytes(range(256)) * 30_000
            reply = self.echo("Unary")(Ask(message="héllo", payload=payload), PATIENCE,
                                       [("x-a", "1"), ("x-a", "2")])
            self.assertTrue(reply.payload == payload)
            self.assertEqual((reply.message, reply.hostname, reply.name, reply.metadata["x-a"]),
                             ("héllo", socket.gethostname(), "blue", "1,2"))

    def test_streams_in_each_direction(self):
        self.serve("--io-timeout", "20ms")
        replies = self.echo("ServerStream")(Ask(message="m", count=3, delay_ms=1, cpu_ms=1),
                                            PATIENCE)
        self.assertEqual([(each.message, each.sequence) for each in replies], [("m", 1), ("m", 2),
                                                                               ("m", 3)])
        last = self.echo("ClientStream")((Ask(message=str(n)) for n in range(5000)), PATIENCE)
        self.assertEqual((last.message, last.received), ("4999", 5000))

        asked = queue.Queue()
        replies = self.echo("BidiStream")(iter(asked.get, None), PATIENCE)
        for word in ("one", "two"):
            self.echo("Unary")(Ask(delay_ms=50), PATIENCE)  # a pause that outlasts --io-timeout
            asked.put(Ask(message=word))
            self.assertEqual(next(replies).message, word)
        asked.put(None)
        self.assertEqual(list(replies), [])

    def test_a_status_on_request_and_for_a_mistake(self):
        self.serve()
        unary = self.echo("Unary")
        for code in Code:
            if number := code.value[0]:
                self.assertEqual(
                    self.failure(unary, Ask(status=number, status_message=" 100%\né ")),
                    (code, " 100%\né "))
        replies = self.echo("ServerStream")(Ask(count=2, status=10))
        self.assertEqual([next(replies).sequence, next(replies).sequence], [1, 2])
        self.assertEqual(self.failure(next, replies)[0], Code.ABORTED)
        for field, value in (("status", 17), ("delay_ms", -1), ("cpu_ms", float("nan")), ("cpu_ms",
                                                                                          600_001)):
            code, details = self.failure(unary, Ask(**{field: value}))
            self.assertEqual((code, details.split()[0]), (Code.INVALID_ARGUMENT, field))
        self.assertEqual(self.failure(self.echo("Other"), Ask())[0], Code.UNIMPLEMENTED)
        self.assertEqual(
            self.failure(unary, Ask(message="a" * 999), compression=grpc.Compression.Gzip)[0],
            Code.UNIMPLEMENTED)

    def raw_status(self, body, *flags):
        result = run("curl", "-sSi", "--http2-prior-knowledge", "-H",
                     "Content-Type: application/grpc", "--data-binary", "@-", *flags,
                     self.server.url("/gort.echo.v1.Echo/Unary"), input=body)
        return int(result.stdout.partition(b"grpc-status: ")[2].split()[0])

    def test_the_server_itself_keeps_the_deadline_and_checks_the_framing(self):
        def framed(message):
            return b"\0" + len(message).to_bytes(4, "big") + message

        self.serve()
        for slow in (Ask(delay_ms=FOREVER), Ask(cpu_ms=FOREVER)):
            self.assertEqual(
                self.raw_status(framed(slow.SerializeToString()), "-H", "grpc-timeout: 20m"), 4)
        self.assertEqual(self.raw_status(framed(b""), "-H", "grpc-timeout: 99999999H"), 0)
        self.assertEqual(self.raw_status(framed(b""), "-H", "grpc-timeout: soon"), 13)
        for body, status in ((b"", 12), (framed(b"") * 2, 12), (b"\0\0", 13),
                             (framed(b"abc")[:-1], 13), (framed(b"\xff"),
                                                         13), (b"\0\xff\xff\xff\xff", 8)):
            self.assertEqual(self.raw_status(body), status, body)

    def test_a_cancelled_call_stops_computing(self):
        self.serve("--max-cpu-requests", 1)
        hog = self.echo("Unary").future(Ask(cpu_ms=FOREVER))
        self.server.await_cpu(0.05)
        self.assertEqual(self.echo("Unary")(Ask(message="past"), PATIENCE).message, "past")
        self.assertEqual(
            self.failure(self.echo("Unary"), Ask(cpu_ms=1))[0], Code.RESOURCE_EXHAUSTED)
        hog.cancel()
        wait_until(lambda: self.server.get("/cpu?ms=0").status == 200, "the hog's place")


class Standard(Grpc):
    def health(self, shape, name):
        return self.method(shape, f"/grpc.health.v1.Health/{name}", health.HealthCheckResponse)

    def test_health_follows_readiness(self):
        states, about = health.HealthCheckResponse, health.HealthCheckRequest
        self.serve("--drain-delay", "1h")
        check, watch = self.health("unary_unary", "Check"), self.health("unary_stream", "Watch")
        for service in ("", "gort.echo.v1.Echo"):
            self.assertEqual(check(about(service=service), PATIENCE).status, states.SERVING)
        self.assertEqual(self.failure(check, about(service="other"))[0], Code.NOT_FOUND)
        self.assertEqual(next(watch(about(service="other"))).status, states.SERVICE_UNKNOWN)
        changes = watch(about(), PATIENCE)
        self.assertEqual(next(changes).status, states.SERVING)
        self.server.process.terminate()
        self.assertEqual(next(changes).status, states.NOT_SERVING)
        self.assertEqual(check(about(), PATIENCE).status, states.NOT_SERVING)

    def test_a_stop_lets_calls_finish_and_ends_a_watch(self):
        self.serve()
        changes = self.health("unary_stream", "Watch")(health.HealthCheckRequest(), PATIENCE)
        replies = self.echo("ServerStream")(Ask(count=5, delay_ms=20), PATIENCE)
        next(changes), next(replies)
        self.server.process.terminate()
        self.assertEqual(len(list(replies)), 4)
        self.assertEqual(self.failure(list, changes)[0], Code.UNAVAILABLE)
        self.assertEqual(self.server.exit_status(), 0)

    def test_reflection_in_both_versions(self):
        self.serve()
        question = reflection.ServerReflectionRequest
        for version in ("v1", "v1alpha"):
            ask = self.method("stream_stream",
                              f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
                              reflection.ServerReflectionResponse)
            listed, found, missing = ask(
                iter((question(list_services=""),
                      question(file_containing_symbol="gort.echo.v1.Echo.Unary"),
                      question(file_by_filename="none.proto"))), PATIENCE)
            self.assertIn("grpc.health.v1.Health",
                          [each.name for each in listed.list_services_response.service])
            self.assertIn(b"EchoRequest", found.file_descriptor_response.file_descriptor_proto[0])
            self.assertEqual(
                (missing.error_response.error_code, missing.original_request.file_by_filename),
                (5, "none.proto"))

    @unittest.skipUnless((PROGRAMS / "grpcurl").exists(), "grpcurl comes from conda-forge")
    def test_grpcurl_needs_no_proto(self):
        def grpcurl(*words, data="{}"):
            flags = ("-d", data) if "/" in words[0] else ()
            result = run(PROGRAMS / "grpcurl", "-plaintext", *flags, self.address, *words)
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stdout.decode()

        self.serve()
        self.assertIn("gort.echo.v1.Echo\n", grpcurl("list"))
        self.assertIn("rpc BidiStream", grpcurl("describe", "gort.echo.v1.Echo"))
        self.assertEqual(json.loads(grpcurl("grpc.health.v1.Health/Check")), {"status": "SERVING"})
        both = grpcurl("gort.echo.v1.Echo/BidiStream",
                       data='{"message":"a"} {"message":"b","delay_ms":1}')
        self.assertRegex(both, '(?s)"message": "a".*"message": "b"')
