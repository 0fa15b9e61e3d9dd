"""Helpers for the module's tests."""

import pytest
from redis import ResponseError
from redis_server import wait_until


def make_items(count, prefix="item"):
    return [f"{prefix}:{index}" for index in range(count)]


def expect_error(pattern):
    return pytest.raises(ResponseError, match=pattern)


def read_chunks(client, command, key):
    chunks, cursor = [], 0
    while True:
        cursor, data = client.execute_command(command, key, cursor)
        if cursor == 0:
            assert data == b""
            return chunks
        chunks.append((cursor, data))


def export_file(client, key):
    return b"".join(data for _, data in read_chunks(client, "LB.EXPORT", key))


def import_file(client, key, data, chunk_size=1 << 20):
    return [
        client.execute_command("LB.IMPORT", key, len(data), offset, data[offset:][:chunk_size])
        for offset in range(0, len(data), chunk_size)
    ]


def wait_for_replica(primary, replica):
    offset = primary.client.info("replication")["master_repl_offset"]
    wait_until(
        lambda: replica.client.info("replication")["master_repl_offset"] >= offset,
        "the replica has applied every write",
    )


def rewrite_aof(client):
    client.bgrewriteaof()

    def is_complete():
        info = client.info("persistence")
        return not info["aof_rewrite_in_progress"] and not info["aof_rewrite_scheduled"]

    wait_until(is_complete, "the AOF is rewritten")
    assert client.info("persistence")["aof_last_bgrewrite_status"] == "ok"


def get_digest(server):
    return server.client.execute_command("DEBUG", "DIGEST")
