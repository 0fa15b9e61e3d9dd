"""The shared guard never blocks a live ID."""

import time

import pytest
from guard_client import GuardClient
from redis_server import wait_until
from redis_support import expect_error, make_items, rewrite_aof, wait_for_replica


def begin_rebuild(execute, *options):
    token, delay_ms = execute("LB.GUARD.BEGIN", "g", "WRITETIMEOUT", 0, *options)
    assert (token != 0, delay_ms) == (True, 0)
    return token


def rebuild(execute, ids, *options):
    token = begin_rebuild(execute, *options)
    execute("LB.GUARD.LOAD", "g", token, *ids)
    execute("LB.GUARD.COMMIT", "g", token, len(ids))


def query(execute, *ids):
    return execute("LB.GUARD.MEXISTS", "g", *ids)


def test_every_id_passes_until_a_rebuild_commits(client):
    execute = client.execute_command
    assert execute("LB.GUARD.EXISTS", "g", "missing") == 1
    token = begin_rebuild(execute)
    execute("LB.GUARD.LOAD", "g", token, "live")
    assert query(execute, "live", "missing") == [1, 1]
    execute("LB.GUARD.COMMIT", "g", token, 1)
    assert query(execute, "live", "missing") == [1, 0]
    assert execute("LB.GUARD.EXISTS", "g", "missing") == 0
    info = GuardClient(client, "g").get_info()
    assert (info["ready"], info["rebuilding"], info["rebuilds"], info["id_count"]) == (1, 0, 1, 1)


def test_rate_holds_when_the_scan_exceeds_the_capacity(execute):
    ids = make_items(50_000)
    rebuild(execute, ids, "CAPACITY", 100)
    assert all(query(execute, *ids))
    assert sum(query(execute, *make_items(50_000, "missing"))) <= 500


def test_rebuild_keeps_writes_in_flight_and_drops_deleted_ids(execute):
    rebuild(execute, ["live", "deleted"])
    execute("LB.GUARD.RELEASE", "g", execute("LB.GUARD.ADD", "g", "rolled back"), "rolled back")
    write_token = execute("LB.GUARD.ADD", "g", "pending")
    token = begin_rebuild(execute)
    assert execute("LB.GUARD.RELEASE", "g", write_token, "pending") == 1
    execute("LB.GUARD.RELEASE", "g", execute("LB.GUARD.ADD", "g", "during"), "during")
    execute("LB.GUARD.LOAD", "g", token, "live")
    ids = ["live", "pending", "during", "deleted", "rolled back"]
    assert query(execute, *ids) == [1, 1, 1, 1, 1]
    execute("LB.GUARD.COMMIT", "g", token, 1)
    assert query(execute, *ids) == [1, 1, 1, 0, 0]


def test_write_of_a_dead_writer_survives_rebuilds_and_reset(execute):
    execute("LB.GUARD.ADD", "g", "pending")
    rebuild(execute, ["live"])
    execute("LB.GUARD.RESET", "g")
    assert query(execute, "missing") == [1]
    rebuild(execute, ["live"])
    assert query(execute, "pending", "missing") == [1, 0]


def test_dead_rebuilder_is_replaced_after_its_lease(execute):
    rebuild(execute, ["live"])
    stale_token = begin_rebuild(execute, "LEASE", 1)
    time.sleep(0.01)
    token = begin_rebuild(execute)
    refused_token, delay_ms = execute("LB.GUARD.BEGIN", "g", "WRITETIMEOUT", 0)
    assert refused_token == 0
    assert 0 < delay_ms <= 60_000
    with expect_error("no rebuild with token"):
        execute("LB.GUARD.COMMIT", "g", stale_token, 0)
    assert [execute("LB.GUARD.ABORT", "g", t) for t in [stale_token, token]] == [0, 1]
    assert query(execute, "live", "missing") == [1, 0]


def test_commit_rejects_a_scan_with_a_lost_batch(execute):
    token = begin_rebuild(execute)
    execute("LB.GUARD.LOAD", "g", token, "a")
    with expect_error("id_count is 2, but the rebuild has loaded 1"):
        execute("LB.GUARD.COMMIT", "g", token, 2)
    assert query(execute, "b") == [1]


def test_new_guard_waits_for_writes_that_it_cannot_know(execute):
    start = time.monotonic()
    wait_until(lambda: execute("LB.GUARD.BEGIN", "g", "WRITETIMEOUT", 200)[0], "a rebuild begins")
    assert time.monotonic() - start >= 0.2


def test_release_restores_an_id_that_a_lost_guard_held(execute):
    token = execute("LB.GUARD.ADD", "g", "late")
    execute("FLUSHALL")
    rebuild(execute, ["live"])
    assert execute("LB.GUARD.RELEASE", "g", token, "late") == 0
    assert query(execute, "late") == [1]


def test_release_rejects_the_token_of_another_write(execute):
    token = execute("LB.GUARD.ADD", "g", "a")
    with expect_error("was issued for other IDs"):
        execute("LB.GUARD.RELEASE", "g", token, "b")


@pytest.mark.parametrize(
    "commands",
    [
        "DEL g",
        "FLUSHALL",
        "DEBUG RELOAD",
        "RENAME g other; RENAME other g",
        "COPY g other; COPY other g REPLACE",
        "MOVE g 1; SELECT 1; MOVE g 0; SELECT 0",
        "SWAPDB 0 1; SWAPDB 0 1",
    ],
)
def test_guard_that_may_have_missed_writes_blocks_nothing(execute, commands):
    rebuild(execute, ["live"])
    token = begin_rebuild(execute)
    for command in commands.split(";"):
        execute(*command.split())
    assert query(execute, "unknown") == [1]
    with expect_error("no rebuild with token"):
        execute("LB.GUARD.COMMIT", "g", token, 0)
    assert execute("LB.GUARD.BEGIN", "g")[0] == 0
    rebuild(execute, ["live"])
    assert query(execute, "live", "unknown") == [1, 0]


def test_restored_dump_blocks_nothing(server, execute):
    rebuild(execute, ["live"])
    server.client.restore("g", 0, server.client.dump("g"), replace=True)
    assert query(execute, "unknown") == [1]


@pytest.mark.parametrize("rewrite", [False, True])
def test_restart_from_the_aof_blocks_nothing(start_server, rewrite):
    server = start_server("--appendonly", "yes", "--aof-use-rdb-preamble", "no")
    rebuild(server.client.execute_command, ["live"])
    if rewrite:
        rewrite_aof(server.client)
    server.kill()
    server.start()
    assert server.client.exists("g")
    assert query(server.client.execute_command, "unknown") == [1]


def test_replica_and_promoted_replica_block_nothing(server, execute, start_server):
    replica = start_server()
    replica.replicate_from(server)
    rebuild(execute, ["live"])
    wait_for_replica(server, replica)
    assert replica.client.exists("g")
    assert query(replica.client.execute_command, "unknown") == [1]
    replica.client.replicaof("NO", "ONE")
    assert query(replica.client.execute_command, "unknown") == [1]


def test_demoted_primary_blocks_nothing_before_it_synchronizes(server, execute, start_server):
    rebuild(execute, ["live"])
    new_primary = start_server("--requirepass", "prevents-synchronization")
    server.client.replicaof("127.0.0.1", new_primary.port)
    assert query(execute, "unknown") == [1]


def test_guard_that_cannot_grow_is_unloaded_and_accepts_the_write(server, execute):
    rebuild(execute, ["live"], "CAPACITY", 100)
    server.client.config_set("linebloom.max-filter-bytes", 2048)
    ids = make_items(3000)
    for user_id in ids:
        execute("LB.GUARD.RELEASE", "g", execute("LB.GUARD.ADD", "g", user_id), user_id)
    assert all(query(execute, *ids, "missing"))
