"""Persistence, replication, memory accounting, ACLs and cluster routing."""

import time

import pytest
from redis.exceptions import NoPermissionError, OutOfMemoryError, ReadOnlyError
from redis_server import connect, find_free_port, wait_until
from redis_support import (
    expect_error,
    export_file,
    get_digest,
    import_file,
    make_items,
    rewrite_aof,
    wait_for_replica,
)


def populate_server(server, prefix=""):
    """Creates a key of every filter type and state, and returns the keys."""
    execute = server.client.execute_command
    names = ["scaling", "full", "expiring", "large", "merged", "imported", "partial"]
    scaling, full, expiring, large, merged, imported, partial = keys = [prefix + n for n in names]
    execute("BF.MADD", scaling, *make_items(1000))
    execute("BF.INSERT", full, "CAPACITY", 50, "ERROR", 1 / 3000, "NONSCALING", "ITEMS", "a")
    execute("BF.MADD", full, *make_items(100))
    for index in range(5):
        execute("LB.INSERT", expiring, "SPAN", 10, "ITEMS", *make_items(150, index))
        time.sleep(0.007)
    execute("BF.INSERT", large, "CAPACITY", 4_000_000, "ITEMS", "a", "b")
    execute("LB.MERGE", merged, full)
    data = export_file(server.client, scaling)
    import_file(server.client, imported, data, 1000)
    for key in [partial, imported]:
        execute("LB.IMPORT", key, len(data), 0, data[:500])
    return keys


def test_rdb_restores_every_filter(server):
    populate_server(server)
    expected = get_digest(server)
    server.client.save()
    server.kill()
    server.start()
    assert get_digest(server) == expected
    assert all(server.client.bf().mexists("scaling", *make_items(1000)))


@pytest.mark.parametrize("rdb_preamble", ["yes", "no"])
def test_aof_and_its_rewrite_restore_every_filter(start_server, rdb_preamble):
    server = start_server("--appendonly", "yes", "--aof-use-rdb-preamble", rdb_preamble)
    populate_server(server, "rewritten:")
    rewrite_aof(server.client)
    populate_server(server, "appended:")
    expected = get_digest(server)
    server.kill()
    server.start()
    assert get_digest(server) == expected


def test_replica_holds_the_same_bytes_despite_a_lower_limit(server, start_server):
    replica = start_server("--linebloom.max-filter-bytes", "1024")
    populate_server(server, "synchronized:")
    replica.replicate_from(server)
    populate_server(server, "streamed:")
    wait_for_replica(server, replica)
    assert get_digest(replica) == get_digest(server)
    for key in ["streamed:scaling", "streamed:expiring", "synchronized:large"]:
        assert export_file(replica.client, key) == export_file(server.client, key)
    with pytest.raises(ReadOnlyError):
        replica.client.bf().add("streamed:scaling", "a")


def test_growth_stops_at_the_size_limit_on_primary_and_replica(server, start_server):
    replica = start_server()
    replica.replicate_from(server)
    server.client.config_set("linebloom.max-filter-bytes", "4kb")
    items = make_items(10_000)
    *results, error = server.client.bf().madd("f", *items)
    assert "linebloom.max-filter-bytes is 4096" in str(error)
    assert all(server.client.bf().mexists("f", *items[: len(results)]))
    wait_for_replica(server, replica)
    assert get_digest(replica) == get_digest(server)
    server.client.config_set("linebloom.max-filter-bytes", "1mb")
    assert server.client.bf().add("f", items[len(results)]) == 1


def test_restore_and_copy_make_independent_equal_values(server, execute):
    for key in populate_server(server):
        server.client.restore("restored", 0, server.client.dump(key), replace=True)
        server.client.copy(key, "copied", replace=True)
        assert len(set(execute("DEBUG", "DIGEST-VALUE", key, "restored", "copied"))) == 1
    server.client.copy("scaling", "copied", replace=True)
    execute("BF.ADD", "copied", "only in the copy")
    assert execute("BF.EXISTS", "scaling", "only in the copy") == 0


def test_restore_is_subject_to_the_size_limit(server, execute):
    execute("BF.RESERVE", "f", 0.01, 100_000)
    server.client.config_set("linebloom.max-filter-bytes", "4kb")
    with expect_error("Bad data format"):
        server.client.restore("copy", 0, server.client.dump("f"))


def test_used_memory_includes_the_filter_until_it_is_deleted(server, execute):
    def get_used_memory():
        return server.client.info("memory")["used_memory"]

    baseline = get_used_memory()
    execute("BF.RESERVE", "f", 0.01, 10_000_000)
    size_bytes = server.client.bf().info("f").size
    assert size_bytes <= server.client.memory_usage("f") <= size_bytes + 1024
    assert get_used_memory() - baseline >= 0.95 * size_bytes
    server.client.flushall(asynchronous=True)
    wait_until(lambda: get_used_memory() - baseline < 0.1 * size_bytes, "the filter is freed")


def test_maxmemory_rejects_writes_or_evicts_filters(server, execute):
    execute("BF.INSERT", "f", "CAPACITY", 10_000_000, "ITEMS", "a")
    server.client.config_set("maxmemory", "8mb")
    with pytest.raises(OutOfMemoryError):
        execute("BF.ADD", "f", "b")
    assert execute("BF.EXISTS", "f", "a") == 1
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    wait_until(lambda: not server.client.exists("f"), "the filter is evicted")


def test_acl_key_permissions_distinguish_reads_from_writes(server, execute):
    for key in ["readable", "secret"]:
        execute("BF.INSERT", key, "NONSCALING", "ITEMS", "a")
    execute("ACL", "SETUSER", "user", "on", ">test", "+@all", "%R~readable", "~writable")
    with connect(server.port, username="user", password="test") as client:
        assert client.bf().exists("readable", "a") == 1
        client.execute_command("LB.MERGE", "writable", "readable")
        for command in [
            "BF.ADD readable b",
            "BF.EXISTS secret a",
            "LB.MERGE writable readable secret",
            "LB.MERGE readable writable",
            "LB.EXPORT secret 0",
            "LB.GUARD.RESET readable",
        ]:
            with pytest.raises(NoPermissionError):
                client.execute_command(*command.split())


def test_cluster_routes_by_key(start_server):
    server = start_server("--cluster-enabled", "yes", "--cluster-port", str(find_free_port()))
    execute = server.client.execute_command
    execute("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    wait_until(lambda: b"cluster_state:ok" in execute("CLUSTER", "INFO"), "the cluster is up")
    execute("BF.INSERT", "{tag}a", "NONSCALING", "ITEMS", "x", "y")
    execute("LB.MERGE", "{tag}b", "{tag}a")
    assert execute("BF.MEXISTS", "{tag}b", "x", "y") == [1, 1]
    with expect_error("same slot"):
        execute("LB.MERGE", "other", "{tag}a")


def test_large_commands_start_no_thread(server, execute):
    def get_thread_count():
        process_id = server.client.info("server")["process_id"]
        with open(f"/proc/{process_id}/status") as status:
            return next(line for line in status if line.startswith("Threads:"))

    expected = get_thread_count()
    items = make_items(200_000)
    execute("BF.INSERT", "f", "CAPACITY", 30_000_000, "NONSCALING", "ITEMS", *items)
    execute("BF.MEXISTS", "f", *items)
    execute("LB.MERGE", "union", "f")
    execute("LB.MERGE", "union", "f")
    import_file(server.client, "imported", export_file(server.client, "f"), 16 << 20)
    token, _ = execute("LB.GUARD.BEGIN", "guard", "WRITETIMEOUT", 0, "CAPACITY", 1_000_000)
    execute("LB.GUARD.LOAD", "guard", token, *items)
    assert get_thread_count() == expected
