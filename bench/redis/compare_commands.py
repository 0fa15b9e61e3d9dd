"""Compares BF.EXISTS with EXISTS, and BF.MEXISTS with SMISMEMBER, on one loopback server."""

import argparse
import csv
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from redis_server import LOOPBACK, RedisServer

LOAD_BATCH_SIZE = 10_000
QUERY_BATCH_SIZE = 1_000
PIPELINE_DEPTH = 64
LOOKUP_COMMANDS = ["EXISTS item:__rand_int__", "BF.EXISTS filter item:__rand_int__"]


def format_item(index: int) -> str:
    """The text that redis-benchmark generates from item:__rand_int__."""
    return f"item:{index:012d}"


def load_members(server: RedisServer, member_count: int) -> None:
    execute = server.client.execute_command
    execute("BF.RESERVE", "filter", 0.01, member_count)
    execute("BF.RESERVE", "nonscaling", 0.01, member_count, "NONSCALING")
    for first in range(0, member_count, LOAD_BATCH_SIZE):
        items = [format_item(i) for i in range(first, min(first + LOAD_BATCH_SIZE, member_count))]
        execute("BF.MADD", "filter", *items)
        execute("BF.MADD", "nonscaling", *items)
        execute("SADD", "set", *items)


def load_keys(server: RedisServer, key_count: int) -> None:
    for first in range(0, key_count, LOAD_BATCH_SIZE):
        indices = range(first, min(first + LOAD_BATCH_SIZE, key_count))
        server.client.mset(dict.fromkeys(map(format_item, indices), 1))


def measure_throughput(server: RedisServer, command: str, options: argparse.Namespace) -> float:
    """Returns pipelined requests per second."""
    arguments = f"-h {LOOPBACK} -p {server.port} --csv -c 4 -P {PIPELINE_DEPTH}"
    arguments += f" -n {options.requests} -r {2 * options.members} {command}"
    output = subprocess.check_output(["redis-benchmark", *arguments.split()], text=True)
    return float(next(csv.DictReader(output.splitlines()))["rps"])


def measure_command_time(server: RedisServer, command: str, options: argparse.Namespace) -> float:
    """Returns the server's microseconds per call. Half of each batch are members."""
    name, key = command.split()
    server.client.config_resetstat()
    for _ in range(max(1, options.requests // (10 * QUERY_BATCH_SIZE))):
        indices = random.choices(range(2 * options.members), k=QUERY_BATCH_SIZE)
        server.client.execute_command(name, key, *map(format_item, indices))
    entries = {n.upper(): entry for n, entry in server.client.info("commandstats").items()}
    return float(entries[f"CMDSTAT_{name}"]["usec_per_call"])


def print_comparison(
    title: str, commands: list[str], measure: Callable[[str], float], round_count: int
) -> None:
    """Prints medians of interleaved rounds, and their ratios to the first command's."""
    rounds = [[measure(command) for command in commands] for _ in range(round_count)]
    medians = [statistics.median(samples) for samples in zip(*rounds, strict=True)]
    print(f"\n{title}")
    for command, median in zip(commands, medians, strict=True):
        print(f"  {command:<40}{median:>14,.1f}{median / medians[0]:>8.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="the path of linebloom_redis.so")
    parser.add_argument("--server", default="redis-server", help="the server executable")
    parser.add_argument("--members", type=int, default=10_000_000)
    parser.add_argument("--requests", type=int, default=2_000_000, help="per command and round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        server = RedisServer(Path(directory), [options.module.resolve()], (), options.server)
        try:
            server.start()
            load_members(server, options.members)
            version = server.client.info("server")["redis_version"]
            print(f"Redis {version}, {options.members:,} members, fpr 0.01")
            # A missing key costs only the server's dispatch of a module command.
            print_comparison(
                f"Requests per second, pipeline depth {PIPELINE_DEPTH}",
                [*LOOKUP_COMMANDS, "BF.EXISTS missing item:__rand_int__"],
                lambda command: measure_throughput(server, command, options),
                options.rounds,
            )
            print_comparison(
                f"Microseconds per command of {QUERY_BATCH_SIZE:,} items",
                ["SMISMEMBER set", "BF.MEXISTS filter", "BF.MEXISTS nonscaling"],
                lambda command: measure_command_time(server, command, options),
                options.rounds,
            )
            print_comparison(
                "Bytes, by MEMORY USAGE",
                ["set", "filter", "nonscaling"],
                lambda key: float(server.client.memory_usage(key, samples=0)),
                1,
            )
            load_keys(server, options.members)
            print_comparison(
                "Requests per second, once each member is also a key",
                LOOKUP_COMMANDS,
                lambda command: measure_throughput(server, command, options),
                options.rounds,
            )
        finally:
            server.kill()


if __name__ == "__main__":
    main()
