"""Mixed load on a plain and a TLS server. $SOAK_SECONDS is how long, and $SOAK_SEED repeats it."""

import collections
import math
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import traffic
from fault_case import FaultCase
from harness import FOREVER
from resting import is_sanitized
from traffic import get, post

SECONDS = float(os.environ.get("SOAK_SECONDS", 600 if os.environ.get("LONG_CHECKS") else 3))
SEED = int(os.environ.get("SOAK_SEED", random.randrange(1 << 32)))
STAGE_SECONDS = 60  # the servers come to rest after each stage
CLIENTS = 8  # for each server
FILLING_STAGES = 5  # after which memory at rest must stay level, within:
MOST_GROWTH_KIB = 4 << 10


def reset_in_request(connection, rng):
    request = post(traffic.payload(rng, 200_000))
    connection.send(request[:rng.randrange(len(request))]).reset()


def reset_in_reply(connection, rng):
    connection.send(get(rng.choice(("/files/large", "/bytes/1g")))).read(rng.randint(1, 500_000))
    connection.reset()


def abandoned_hog(connection, rng):
    connection.send(get(f"/cpu?ms={FOREVER}&kind={rng.choice(('loop', 'hash', 'alloc'))}"))
    time.sleep(rng.uniform(0, 0.02))
    rng.choice((connection.reset, connection.close))()


def goodbye(connection, rng):
    body = traffic.payload(rng, 100_000)
    traffic.expect(connection.send(post(body, "/echo?close=true")).body(), body)
    traffic.expect(connection.incoming.read(), b"")


WEIGHTS = {**dict.fromkeys(traffic.KEEP_ALIVE, 2), traffic.echo: 10, traffic.pipeline: 10,
           traffic.file: 5, traffic.disk: 0.2, traffic.hog: 1}
ENDINGS = (reset_in_request, reset_in_reply, abandoned_hog, goodbye, traffic.websocket)


def run_client(server, rng, until):
    """Takes every way of ending at least once, however slow the machine."""
    tally = collections.Counter()
    while time.monotonic() < until or tally["connections"] < len(ENDINGS):
        exchanges = rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=rng.randrange(30))
        with traffic.Connection(server, tally) as connection:
            for exchange in (*exchanges, ENDINGS[tally["connections"] % len(ENDINGS)]):
                exchange(connection, rng)
                tally[exchange.__name__] += 1
        tally["connections"] += 1
    return tally


class Soak(FaultCase):
    def test_no_wrong_byte_no_hang_and_no_growth(self):
        print(f"\nSOAK_SEED={SEED} SOAK_SECONDS={SECONDS:g}", flush=True)
        servers = [self.serve("--procs", procs, secure=secure)
                   for procs, secure in ((4, False), (2, True))]
        stages = math.ceil(SECONDS / STAGE_SECONDS)
        tally, history = collections.Counter(), []
        for stage in range(stages):
            until = time.monotonic() + SECONDS / stages
            with ThreadPoolExecutor(CLIENTS * len(servers)) as pool:
                clients = [
                    pool.submit(run_client, server, random.Random(f"{SEED} {stage} {n}"), until)
                    for n, server in enumerate(servers * CLIENTS)
                ]
            for client in clients:
                tally += client.result()
            history.append([server.rest.await_return() for server in servers])
            print(f"{tally['replies']} replies; at rest:", *history[-1], flush=True)

        print(", ".join(f"{count} {name}" for name, count in tally.most_common()))
        for server, levels in zip(servers, zip(*history)):
            for name in ("preemptions", "handoffs"):
                count = server.metric(f"gort_{name}_total")
                print(f"{server.scheme}: {count} {name}")
                self.assertGreater(count, 0, name)
            self.assertNotRegex(server.log(), r"Z error ")
            if stages > FILLING_STAGES and not is_sanitized(server):
                filled = max(level.memory_kib for level in levels[:FILLING_STAGES])
                self.assertLess(levels[-1].memory_kib - filled, MOST_GROWTH_KIB)
