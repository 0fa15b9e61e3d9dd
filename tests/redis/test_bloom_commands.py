"""The BF.* commands, as clients use them."""

import socket
import subprocess
from pathlib import Path

import pytest
from redis import ResponseError
from redis_server import LOOPBACK
from redis_support import expect_error, make_items

TEST_DIRECTORY = Path(__file__).parent


def test_add_creates_the_key_and_reports_new_items(client):
    bloom = client.bf()
    assert [bloom.add("f", "a"), bloom.add("f", "a")] == [1, 0]
    assert bloom.madd("f", "a", "b", "b", b"\0\xff", "") == [0, 1, 0, 1, 1]
    assert [bloom.exists("f", "b"), bloom.exists("f", "c")] == [1, 0]
    assert bloom.mexists("f", b"\0\xff", b"\0", "") == [1, 0, 1]
    assert bloom.card("f") == 4


def test_missing_key_has_no_items(client):
    bloom = client.bf()
    assert (bloom.exists("f", "a"), bloom.mexists("f", "a", "b"), bloom.card("f")) == (0, [0, 0], 0)
    with expect_error("^not found$"):
        bloom.info("f")
    with expect_error("^not found$"):
        bloom.insert("f", ["a"], noCreate=True)
    assert client.dbsize() == 0


def test_reserve_rejects_an_existing_key(client):
    assert client.bf().create("f", 0.001, 1000)
    with expect_error("^item exists$"):
        client.bf().create("f", 0.001, 1000)


@pytest.mark.parametrize(
    ("protocol", "command", "expected"),
    [
        (2, "BF.ADD f b", b":1\r\n"),
        (3, "BF.ADD f b", b"#t\r\n"),
        (3, "BF.MEXISTS f a b", b"*2\r\n#t\r\n#f\r\n"),
        (2, "BF.INFO f capacity", b"*1\r\n:100\r\n"),
        (3, "BF.INFO f ITEMS", b"%1\r\n+Number of items inserted\r\n:1\r\n"),
    ],
)
def test_reply_types_on_the_wire(server, execute, protocol, command, expected):
    execute("BF.ADD", "f", "a")
    with socket.create_connection((LOOPBACK, server.port), timeout=60) as connection:
        connection.sendall(f"HELLO {protocol}\r\nPING\r\n{command}\r\nQUIT\r\n".encode())
        replies = connection.makefile("rb").read()
    assert replies.split(b"+PONG\r\n")[1] == expected + b"+OK\r\n"


def test_info_lists_five_fields_in_order(server, execute):
    execute("BF.ADD", "f", "a")
    reply = execute("LB.INFO", "f")
    assert reply[::2] == [
        b"Capacity",
        b"Size",
        b"Number of filters",
        b"Number of items inserted",
        b"Expansion rate",
    ]
    info = server.client.bf().info("f")
    assert (info.capacity, info.filterNum, info.insertedNum, info.expansionRate) == (100, 1, 1, 2)


@pytest.mark.parametrize("expansion", [1, 2, 4])
def test_expansion_multiplies_the_capacity_of_each_part(execute, expansion):
    execute("BF.RESERVE", "f", 0.001, 100, "EXPANSION", expansion)
    capacities = [100, 100 * expansion, 100 * expansion**2]
    execute("BF.MADD", "f", *make_items(sum(capacities[:2]) + 50))
    size_line, *part_lines = execute("BF.DEBUG", "f")
    assert size_line == b"size:%d" % execute("BF.CARD", "f")
    parts = [dict(field.split(b":") for field in line.split()) for line in part_lines]
    assert [int(part[b"capacity"]) for part in parts] == capacities


def test_scaled_filter_has_every_item_and_keeps_its_rate(execute):
    items = make_items(50_000)
    execute("BF.MADD", "f", *items)
    assert all(execute("BF.MEXISTS", "f", *items))
    assert sum(execute("BF.MEXISTS", "f", *make_items(50_000, "absent"))) <= 500


def test_nonscaling_filter_is_full_at_exactly_its_capacity(client):
    *results, error = client.bf().insert("f", make_items(20), capacity=10, error=1e-6, noScale=True)
    assert results == [1] * 10
    assert isinstance(error, ResponseError)
    assert str(error) == "non scaling filter is full"
    assert client.bf().add("f", "item:0") == 0
    with expect_error("^non scaling filter is full$"):
        client.bf().add("f", "other")
    assert client.bf().card("f") == 10


def test_invalid_arguments_name_the_cause_and_create_no_key(server, execute):
    for command, pattern in [
        ("BF.RESERVE f 1 100", 'error rate must lie between 0 and 1, got "1"'),
        ("BF.RESERVE f nan 100", "error rate must lie between 0 and 1"),
        ("BF.RESERVE f 0.01 0", "capacity must be an integer from 1"),
        ("BF.RESERVE f 0.01 -5", 'got "-5"'),
        ("BF.RESERVE f 0.01 100 EXPANSION", "missing argument: EXPANSION"),
        ("BF.RESERVE f 0.01 100 EXPANSION 99999", "from 0 to 32768"),
        ("BF.RESERVE f 0.01 100 other", 'expected EXPANSION, NONSCALING or SPAN, got "other"'),
        ("LB.RESERVE f 0.01 100 SPAN 5 NONSCALING", "SPAN cannot be combined"),
        ("BF.RESERVE f 0.01 10000000000", "linebloom.max-filter-bytes is 536870912"),
        ("BF.INSERT f CAPACITY 5 ITEMS", "missing argument: item"),
        ("BF.INSERT f CAPACITY 5", "missing argument: .* ITEMS"),
        ("BF.ADD f", "wrong number of arguments"),
    ]:
        with expect_error(pattern):
            execute(*command.split())
    assert server.client.dbsize() == 0


def test_error_reply_quotes_an_argument_on_one_line(execute):
    with expect_error(r'got "\?\?\+OK%s"$'):
        execute("BF.RESERVE", "f", "\r\n+OK%s", 100)


def test_other_value_types_are_rejected(execute):
    execute("SET", "text", "value")
    execute("BF.ADD", "filter", "a")
    for command in ["BF.ADD text a", "BF.EXISTS text a", "GET filter", "LB.GUARD.EXISTS filter a"]:
        with expect_error("WRONGTYPE"):
            execute(*command.split())


def test_go_redis_works_unchanged(server):
    subprocess.run(
        ["go", "run", ".", f"{LOOPBACK}:{server.port}"],
        cwd=TEST_DIRECTORY / "go_client",
        check=True,
    )


def test_commands_remain_under_lb_when_another_module_has_bf(start_server, tmp_path):
    module = tmp_path / "other_bloom_module.so"
    source = TEST_DIRECTORY / "other_bloom_module.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", module, source], check=True)
    server = start_server(preceding_modules=[module])
    execute = server.client.execute_command
    assert execute("BF.RESERVE", "f", 0.01, 100) == 42
    assert (execute("LB.ADD", "f", "a"), execute("LB.EXISTS", "f", "a")) == (1, 1)
    assert "another module provides BF.*" in server.log_path.read_text()
