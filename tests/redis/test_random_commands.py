"""Mutated commands get a reply, never crash the server, and replicate exactly."""

import os
import random
from contextlib import suppress

from redis import ResponseError
from redis_support import export_file, get_digest, read_chunks, wait_for_replica

COMMAND_COUNT = int(os.environ.get("LINEBLOOM_FUZZ_COMMANDS", "10000"))
KEYS = ["a", "b", "c", "d"]
BOUNDARY_ARGUMENTS = [
    *[-1, 0, 1, 2, 100, 32768, 2**24, 2**32, 2**63 - 1, 2**63, 2**64, "", "\r\n", "%n", b"\0\xff"],
    *["0.5", "1e-9", "1e-300", "0.999999999", "nan", "inf"],
    *["ITEMS", "SPAN", "EXPANSION", "NONSCALING", "NOCREATE", "CAPACITY", "ERROR", "LEASE"],
]


def mutate_bytes(generator, data):
    index = generator.randrange(len(data))
    replacement = generator.randbytes(generator.choice([0, 1, 1, 8]))
    return data[:index] + replacement + data[index + generator.choice([1, 1, 8, len(data)]) :]


def test_mutated_commands_leave_primary_and_replica_equal(start_server):
    server, replica = start_server("--linebloom.max-filter-bytes", "1mb"), start_server()
    replica.replicate_from(server)
    execute = server.client.execute_command
    execute("BF.MADD", "seed", *range(150))
    file = export_file(server.client, "seed")
    [(_, chunk)] = read_chunks(server.client, "LB.SCANDUMP", "seed")
    templates = [
        *(
            command.split()
            for command in [
                *["DEL", "DEL", "LB.CARD", "LB.DEBUG", "LB.INFO SIZE", "LB.EXISTS x", "LB.ADD x"],
                *["LB.MADD x y z", "LB.MEXISTS x y", "LB.SCANDUMP 0", "LB.EXPORT 0", "LB.MERGE a"],
                *["LB.RESERVE 0.01 2 EXPANSION 2", "LB.RESERVE 0.01 2 NONSCALING", "LB.ADVANCE 5"],
                *["LB.INSERT CAPACITY 2 ERROR 0.1 SPAN 3 ITEMS x y", "LB.GUARD.ADD x"],
                *["LB.GUARD.BEGIN WRITETIMEOUT 0 LEASE 1 CAPACITY 5 ERROR 0.1", "LB.GUARD.INFO"],
                *["LB.GUARD.RELEASE 1 x", "LB.GUARD.LOAD 1 x", "LB.GUARD.COMMIT 1 0"],
            ]
        ),
        ["LB.IMPORT", len(file), 0, file],
        ["LB.IMPORT", len(file), 0, file[:200]],
        ["LB.IMPORT", len(file), 200, file[200:]],
        ["LB.LOADCHUNK", 1, chunk],
    ]

    generator = random.Random(1)
    error_count = COMMAND_COUNT
    for _ in range(COMMAND_COUNT):
        name, *arguments = generator.choice(templates)
        for index, argument in enumerate(arguments):
            if generator.random() < 0.2:
                arguments[index] = (
                    mutate_bytes(generator, argument)
                    if isinstance(argument, bytes)
                    else generator.choice(BOUNDARY_ARGUMENTS)
                )
        if generator.random() < 0.1:
            arguments = [*arguments[:-1], *generator.sample(BOUNDARY_ARGUMENTS, 2)][1:]
        with suppress(ResponseError):
            execute(name, generator.choice(KEYS), *arguments)
            error_count -= 1

    assert 0.1 * COMMAND_COUNT < error_count < 0.9 * COMMAND_COUNT
    wait_for_replica(server, replica)
    assert get_digest(replica) == get_digest(server)


def test_mutated_dumps_are_rejected_or_restored(server, execute):
    execute("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)  # lets mutated dumps reach the module
    execute("CONFIG", "SET", "rdbcompression", "no")
    execute("BF.MADD", "seed", *range(150))
    execute("LB.IMPORT", "seed", 100, 0, "partial")
    dump = server.client.dump("seed")
    # The prefix is the RDB type and the module ID; the suffix is the RDB version and checksum.
    prefix, body, suffix = dump[:10], dump[10:-10], dump[-10:]
    generator = random.Random(1)
    for _ in range(COMMAND_COUNT // 10):
        with suppress(ResponseError):
            execute("RESTORE", "f", 0, prefix + mutate_bytes(generator, body) + suffix, "REPLACE")
            assert all(execute("BF.MEXISTS", "f", *range(150)))
