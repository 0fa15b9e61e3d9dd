"""Sends a filter to the executors, whose Python workers map one shared file.

The filter travels as broadcast variables, which Spark removes once no plan references them. A file
passed to SparkContext.addFile() would stay until the application ends.
"""

import fcntl
import hashlib
import os
import tempfile
import threading
from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pyspark import Broadcast, SparkContext

import linebloom

# The JVM holds a whole broadcast on its heap while sending or receiving it.
CHUNK_BYTES = 16 << 20
# The number of recently used filters that the driver and each executor cache for reuse.
MAX_CACHED_FILTERS = 8


@dataclass
class BroadcastFilter:
    """A snapshot of a filter. Each task unpickles its own instance."""

    digest: str
    chunks: list[Broadcast[bytes]]

    @cached_property
    def mapped_filter(self) -> linebloom.Filter:
        """The filter, mapped from the executor's cache directory."""
        directory = Path(os.environ["SPARK_LOCAL_DIRS"].split(",")[0], "linebloom")
        directory.mkdir(exist_ok=True)
        path = directory / f"{self.digest}.lbf"
        with (directory / "lock").open("w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            if not path.exists():
                self._write_file(path)
            path.touch()
            mapped_filter = linebloom.load(path, mmap=True, verify=False)
            # Evicting a file does not invalidate the mappings of running tasks.
            cached_paths = sorted(directory.glob("*.lbf"), key=os.path.getmtime)
            for evicted_path in cached_paths[:-MAX_CACHED_FILTERS]:
                evicted_path.unlink()
        return mapped_filter

    def _write_file(self, path: Path) -> None:
        temporary_path = path.with_name("incomplete")
        with temporary_path.open("wb") as file:
            file.writelines(map(_read_chunk, self.chunks))
        linebloom.load(temporary_path, mmap=True)  # verifies the checksum, once per executor
        temporary_path.rename(path)


def _read_chunk(chunk: Broadcast[bytes]) -> bytes:
    # Broadcast.value would retain a copy in every worker. An encrypted broadcast has no path.
    path = getattr(chunk, "_path", None)
    return chunk.value if path is None else chunk.load_from_path(path)


class _DriverCache:
    """The broadcasts of one SparkContext."""

    def __init__(self, context: SparkContext) -> None:
        self.context: Any = context
        self._filters = OrderedDict[str, BroadcastFilter]()  # least recently used first
        self._chunk_files: dict[Path, Any] = {}  # to a JVM weak reference to the file's user

    def get_or_broadcast(self, path: Path) -> BroadcastFilter:
        with path.open("rb") as file:
            read_chunk = partial(file.read, CHUNK_BYTES)
            content_hash = hashlib.sha256()
            for data in iter(read_chunk, b""):
                content_hash.update(data)
            digest = content_hash.hexdigest()
            if digest not in self._filters:
                file.seek(0)
                chunks = [self._broadcast_chunk(data) for data in iter(read_chunk, b"")]
                self._filters[digest] = BroadcastFilter(digest, chunks)
        self._filters.move_to_end(digest)
        for evicted_digest in list(self._filters)[:-MAX_CACHED_FILTERS]:
            del self._filters[evicted_digest]
        return self._filters[digest]

    def delete_unreferenced_files(self) -> None:
        """PySpark keeps a file per broadcast on the driver, even after Spark has removed it."""
        for path, reference in list(self._chunk_files.items()):
            if reference.refersTo(None):
                path.unlink(missing_ok=True)
                del self._chunk_files[path]

    def _broadcast_chunk(self, data: bytes) -> Any:
        chunk = self.context.broadcast(data)
        reference = self.context._jvm.java.lang.ref.WeakReference(chunk._python_broadcast)
        self._chunk_files[Path(chunk._path)] = reference
        return chunk


_driver_cache: _DriverCache | None = None
_driver_cache_lock = threading.Lock()


def broadcast_filter(key_filter: linebloom.Filter, context: SparkContext) -> BroadcastFilter:
    """Broadcast the current contents of `key_filter`, or reuse an identical recent broadcast."""
    global _driver_cache
    with tempfile.TemporaryDirectory(dir=context._temp_dir) as directory:
        path = Path(directory, "snapshot.lbf")
        key_filter.save(path)
        with _driver_cache_lock:
            if _driver_cache is None or _driver_cache.context is not context:
                _driver_cache = _DriverCache(context)
            _driver_cache.delete_unreferenced_files()
            return _driver_cache.get_or_broadcast(path)
