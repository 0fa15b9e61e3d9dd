"""Threads, forks and signals. Tests that could hang or crash run in a subprocess."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import linebloom as lb


def run_in_threads(*tasks):
    with ThreadPoolExecutor(len(tasks)) as pool:
        return [future.result() for future in [pool.submit(task) for task in tasks]]


@pytest.mark.parametrize(
    "create_filter",
    [
        lambda: lb.IntFilter(1_000_000, 0.05),
        lambda: lb.GrowingIntFilter(10),
        lambda: lb.WindowIntFilter(1_000_000),
    ],
)
def test_threads_sharing_a_filter_lose_no_key(create_filter):
    f = create_filter()
    f.insert(-1)
    keys = np.arange(800_000).reshape(4, -1)

    def insert_batches(partition):
        for batch in np.split(partition, 20):
            f.insert_many(batch)
            assert f.may_contain_many(batch).all()

    def insert_single_keys():
        for key in keys[2].tolist():
            f.insert(key)
            assert key in f

    def take_snapshots():
        for _ in range(10):
            assert -1 in lb.from_bytes(f.to_bytes())
            assert -1 in f.copy()

    run_in_threads(
        lambda: insert_batches(keys[0]),
        lambda: insert_batches(keys[1]),
        insert_single_keys,
        lambda: f.insert_many(keys[3].tolist()),
        take_snapshots,
    )
    assert f.may_contain_many(keys.ravel()).all()


def test_no_key_is_new_to_two_threads():
    f, keys = lb.IntFilter(200_000, 1e-6), np.arange(200_000)
    tasks = [lambda: f.insert_if_absent_many(keys)] * 6
    tasks += [lambda: [f.insert_if_absent(key) for key in keys.tolist()]] * 2
    new_counts = np.sum(run_in_threads(*tasks), axis=0)
    assert new_counts.max() == 1
    assert new_counts.sum() > 199_990


def test_opposite_merges_do_not_deadlock(run_python):
    code = """
        import linebloom, threading
        a, b = linebloom.IntFilter(10**5), linebloom.IntFilter(10**5)
        a.insert(1), b.insert(2)
        def merge(into, other):
            for _ in range(300):
                into |= other
        threads = [threading.Thread(target=merge, args=pair) for pair in [(a, b), (b, a)] * 2]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        print(a == b)
    """
    assert run_python(code) == "True\n"


# A column of 2**40 rows that takes no memory, and hours to insert.
HUGE_COLUMN = "numpy.broadcast_to(1, 2**40)"


@pytest.mark.parametrize("column", [HUGE_COLUMN, "itertools.repeat(1)"])
def test_other_threads_run_during_a_call_and_ctrl_c_stops_it(column, run_python):
    code = f"""
        import itertools, linebloom, numpy, os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        f = linebloom.IntFilter(10)
        def interrupt():
            while 1 not in f:
                pass
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            f.insert_many({column})
        except KeyboardInterrupt:
            print(f.insert_if_absent(2))
    """
    assert run_python(code) == "True\n"


def test_ctrl_c_in_the_last_slice_reports_the_inserted_keys(run_python):
    # The call releases the GIL twice: numpy.zeros does as it allocates the result, and then the
    # only slice does. The other thread becomes runnable between the two.
    code = """
        import linebloom, numpy, os, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        f, keys = linebloom.IntFilter(10**7, 1e-9), numpy.arange(10**7)
        start, allocate_zeros = threading.Event(), numpy.zeros
        def allocate_result(size, dtype):
            result = allocate_zeros(size, dtype)
            if size == len(keys):
                start.set()
            return result
        numpy.zeros = allocate_result
        f.insert_if_absent_many(keys[:0])
        sys.setswitchinterval(1000)
        def interrupt():
            start.wait()
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt, daemon=True).start()
        try:
            f.insert_if_absent_many(keys)
        except KeyboardInterrupt as error:
            print(error.answers.any(), numpy.array_equal(error.answers, f.may_contain_many(keys)))
    """
    assert run_python(code) == "True True\n"


def test_forked_workers_run_bulk_calls_after_a_parallel_one(run_python):
    code = """
        import linebloom, multiprocessing, numpy
        keys = numpy.arange(3_000_000)
        f = linebloom.from_keys(keys, threads=2)
        def run_worker(_):
            return linebloom.from_keys(keys, threads=2), f.may_contain_many(keys, threads=2).all()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(run_worker, range(2)) == [(f, True)] * 2)
    """
    assert run_python(code) == "True\n"


def test_fork_during_another_threads_insert_gets_a_usable_filter(run_python):
    code = f"""
        import linebloom, numpy, os, threading
        f = linebloom.IntFilter(10)
        threading.Thread(target=f.insert_many, args=[{HUGE_COLUMN}], daemon=True).start()
        while 1 not in f:
            pass
        for _ in range(3):
            if os.fork() == 0:
                f.insert(2)
                os._exit(int(f.may_contain_many(numpy.arange(10_000) % 2 + 1).all()) + 6)
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code) == "7\n" * 3


def test_exit_while_daemon_threads_are_in_bulk_calls(run_python):
    code = """
        import linebloom, numpy, threading
        f, keys = linebloom.IntFilter(10), numpy.ones(5000, int)
        def run_worker():
            while True:
                f.insert_many(keys)
        for _ in range(3):
            threading.Thread(target=run_worker, daemon=True).start()
        while 1 not in f:
            pass
        print("done")
    """
    assert run_python(code) == "done\n"


def test_first_import_in_a_child_of_an_openmp_process_does_not_hang(run_python):
    code = """
        import ctypes, multiprocessing, numpy
        # Another library starts libgomp's pool, whose threads the child does not inherit.
        openmp = ctypes.CDLL("libgomp.so.1")
        openmp.GOMP_parallel(openmp.omp_get_thread_num, None, 2, 0)
        def run_worker():
            import linebloom
            keys = numpy.arange(3_000_000)
            return linebloom.from_keys(keys, threads=2).may_contain_many(keys, threads=2).all()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(run_worker).get(timeout=60))
    """
    assert run_python(code) == "True\n"


def test_buffered_stream_gives_the_bytes_of_plain_inserts():
    # The filter exceeds the cache, and the stream is long enough to start the inserter's buffer.
    keys = np.arange(2_000_000)
    expected = lb.IntFilter(10**7, size_bytes=128 << 20)
    for batch in np.split(keys, 100):
        expected.insert_many(batch)
    actual = expected.empty_copy()

    def generate_batches():
        for index, batch in enumerate(np.split(keys, 100)):
            yield pa.record_batch({"key": batch})
            if index == 50:
                assert actual.may_contain_many(keys[: batch[-1]]).all()
        raise OSError("simulated I/O error")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"key": pa.int64()}), generate_batches())
    with pytest.raises(RuntimeError, match="simulated I/O error"):
        actual.insert_many(reader)
    assert actual == expected
