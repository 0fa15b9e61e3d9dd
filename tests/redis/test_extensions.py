"""Expiring filters, merging, and chunked transfer."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from redis_server import wait_until
from redis_support import expect_error, export_file, import_file, make_items, read_chunks

HOUR_MS = 3_600_000
MULTI_CHUNK_CAPACITY = 8_000_000
TYPED_KEYS_DIRECTORY = Path(__file__).parents[1] / "format" / "typed_keys"


def run_tool(*arguments, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    command = [os.environ["LINEBLOOM_TOOL"], *arguments]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def test_item_stays_for_the_span_and_then_expires(execute):
    execute("LB.RESERVE", "f", 0.001, 100, "SPAN", 200)
    start = time.time()
    assert execute("BF.ADD", "f", "a") == 1
    wait_until(lambda: not execute("BF.EXISTS", "f", "a"), "the item has expired")
    assert time.time() - start >= 0.199
    assert execute("BF.ADD", "f", "a") == 1


def test_item_expires_during_continuous_writes_unless_renewed(execute):
    execute("LB.INSERT", "f", "SPAN", 500, "ITEMS", "renewed", "expiring")

    def renew_and_query():
        execute("BF.ADD", "f", "renewed")
        return execute("BF.MEXISTS", "f", "renewed", "expiring") == [1, 0]

    wait_until(renew_and_query, "only the renewed item is present")


def test_burst_past_the_capacity_evicts_no_item(execute):
    items = make_items(20_000)
    execute("LB.INSERT", "f", "CAPACITY", 100, "SPAN", HOUR_MS, "ITEMS", *items)
    assert all(execute("BF.MEXISTS", "f", *items))


def test_client_cannot_advance_the_clock_past_the_server_time(execute):
    execute("LB.INSERT", "f", "SPAN", HOUR_MS, "ITEMS", "a")
    with expect_error("unix_time_ms must be an integer from 0 to"):
        execute("LB.ADVANCE", "f", int(time.time() * 1000) + 3 * HOUR_MS)
    assert execute("BF.EXISTS", "f", "a") == 1


def create_fixed_filter(execute, key, items, capacity=1000):
    execute("BF.INSERT", key, "CAPACITY", capacity, "NONSCALING", "ITEMS", *items)


def test_merge_equals_one_filter_with_all_items(server, execute):
    left, right = make_items(300, "left"), make_items(300, "right")
    for key, items in [("left", left), ("right", right), ("both", left + right)]:
        create_fixed_filter(execute, key, items)
    execute("LB.MERGE", "union", "left", "right")
    execute("LB.MERGE", "left", "right", "left")
    for key in ["union", "left"]:
        assert export_file(server.client, key) == export_file(server.client, "both")
        assert execute("BF.CARD", key) == pytest.approx(600, rel=0.1)


def test_failed_merge_leaves_the_destination_unchanged(server, execute):
    create_fixed_filter(execute, "f", make_items(950))
    create_fixed_filter(execute, "full", make_items(950, "other"))
    create_fixed_filter(execute, "larger", ["a"], capacity=50_000)
    execute("BF.ADD", "scaling", "a")
    expected = export_file(server.client, "f")
    for source, pattern in [
        ("full", "exceeds the capacity of 1000"),
        ("larger", "differ in size"),
        ("scaling", "growing"),
        ("missing", "not found"),
    ]:
        with expect_error(pattern):
            execute("LB.MERGE", "f", source)
    assert export_file(server.client, "f") == expected


def test_file_from_the_tool_is_served_and_exported_again(server, execute, tmp_path):
    path, items = tmp_path / "items.lbf", make_items(5000)
    run_tool("build", "--capacity", "10000", "-o", path, lines=items)
    *partial_results, last_result = import_file(server.client, "f", path.read_bytes(), 1000)
    assert (set(partial_results), last_result) == ({0}, 1)
    assert all(execute("BF.MEXISTS", "f", *items))
    assert export_file(server.client, "f") == path.read_bytes()
    execute("BF.ADD", "f", "added")
    path.write_bytes(export_file(server.client, "f"))
    assert run_tool("query", path, lines=["added"]) == "added\n"


def test_integer_filter_parses_items_and_rejects_other_text(server, execute, tmp_path):
    path = tmp_path / "ids.lbf"
    run_tool("build", "--keys", "int", "--capacity", "1000", "-o", path, lines=[-7, 42])
    import_file(server.client, "f", path.read_bytes())
    assert execute("BF.MEXISTS", "f", -7, 42, 43) == [1, 1, 0]
    with expect_error('holds integer keys, but the item is "bob"'):
        execute("BF.MADD", "f", 43, "bob")
    assert execute("BF.EXISTS", "f", 43) == 0


@pytest.mark.parametrize(
    ("kind", "present_item", "absent_item"),
    [
        ("uuid", "123E4567-E89B-12D3-A456-426614174000", "123e4567-e89b-12d3-a456-426614174001"),
        ("time", "2024-02-29", "2024-02-28"),
        ("decimal", "1.500", "15"),
        ("int128", 2**64, 2**65),
    ],
)
def test_typed_filter_reads_items_by_value(server, execute, kind, present_item, absent_item):
    import_file(server.client, "f", (TYPED_KEYS_DIRECTORY / f"{kind}.lbf").read_bytes())
    assert execute("BF.MEXISTS", "f", present_item, absent_item) == [1, 0]
    with expect_error('"bob" is not a'):
        execute("BF.MADD", "f", absent_item, "bob")
    assert execute("BF.ADD", "f", absent_item) == 1
    assert execute("BF.EXISTS", "f", absent_item) == 1


def test_import_rejects_a_tuple_filter(server, execute):
    with expect_error(r"holds tuple keys \(uuid,"):
        import_file(server.client, "f", (TYPED_KEYS_DIRECTORY / "tuple.lbf").read_bytes())
    assert execute("EXISTS", "f") == 0


def test_incomplete_import_never_reports_an_item_absent(server, execute):
    execute("BF.ADD", "source", "new")
    execute("BF.ADD", "existing", "old")
    data = export_file(server.client, "source")
    for key in ["existing", "created"]:
        execute("LB.IMPORT", key, len(data), 0, data[:100])
    with expect_error(f"incomplete: 100 of {len(data)} bytes"):
        execute("BF.EXISTS", "created", "new")
    assert execute("BF.MEXISTS", "existing", "old", "new") == [1, 0]
    execute("LB.IMPORT", "existing", len(data), 100, data[100:])
    assert execute("BF.MEXISTS", "existing", "old", "new") == [0, 1]


def test_invalid_chunks_are_rejected_and_the_upload_can_continue(server, execute):
    execute("BF.ADD", "source", "a")
    data = export_file(server.client, "source")
    size = len(data)
    execute("LB.IMPORT", "f", size, 0, data[:100])
    for arguments, pattern in [
        ((size, 101, data[101:]), "offset 101; expected 100"),
        ((size + 1, 100, data[100:]), f"the upload has {size}"),
        ((size, 100, data), f"expected 1 to {size - 100}"),
        ((size, 100, data[100:-1] + bytes([data[-1] ^ 1])), "checksum"),
        ((1 << 40, 0, data), "max-filter-bytes"),
    ]:
        with expect_error(pattern):
            execute("LB.IMPORT", "f", *arguments)
    assert execute("LB.IMPORT", "f", size, 100, data[100:]) == 1


def test_dump_is_a_snapshot_despite_concurrent_writes(client):
    bloom = client.bf()
    bloom.insert("f", ["a", "b"], capacity=MULTI_CHUNK_CAPACITY)
    expected = export_file(client, "f")
    cursor, chunk_count = 0, 0
    while (reply := bloom.scandump("f", cursor))[0] != 0:
        cursor, data = reply
        assert len(data) <= 16 << 20
        bloom.loadchunk("copy", cursor, data)
        bloom.madd("f", *make_items(100, chunk_count))
        chunk_count += 1
    assert chunk_count > 2
    assert export_file(client, "copy") == expected
    assert bloom.card("copy") == 2


def test_cursor_is_valid_only_for_its_key(execute):
    execute("BF.RESERVE", "f", 0.01, MULTI_CHUNK_CAPACITY)
    execute("BF.ADD", "other", "a")
    cursor, _ = execute("LB.EXPORT", "f", 0)
    for key, invalid_cursor in [("other", cursor), ("f", cursor + 1000), ("f", 12345)]:
        with expect_error("restart from cursor 0"):
            execute("LB.EXPORT", key, invalid_cursor)


def test_every_corrupt_byte_of_a_dump_is_detected(server, execute):
    execute("BF.ADD", "f", "a")
    [(cursor, data)] = read_chunks(server.client, "LB.SCANDUMP", "f")
    for index in range(len(data)):
        corrupt = bytearray(data)
        corrupt[index] ^= 0x10
        with expect_error("."):
            execute("BF.LOADCHUNK", "copy", cursor, bytes(corrupt))
    assert execute("EXISTS", "copy") == 0


def test_foreign_dump_is_rejected_by_name(execute):
    with expect_error("RedisBloom's dumps cannot be converted"):
        execute("BF.LOADCHUNK", "f", 1, bytes(100))
