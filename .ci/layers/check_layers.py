"""Reports each #include that violates the layers in CONTRIBUTING.md."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "include/linebloom"
PLATFORM = "src/platform"
PARALLEL = "src/parallel"
FILTERS = "src/filters"

# A library layer may include its own files and those of a lower rank.
LIBRARY_RANKS = {
    PUBLIC: 0,
    "kernels": 1,
    PLATFORM: 2,
    PARALLEL: 3,
    "src/sizing": 4,
    "src/hash": 5,
    "src/blocks": 6,
    "src/bulk": 7,
    "src/format": 8,
    FILTERS: 9,
    "src/guard": 10,
    "src/classic": 10,
}
LAYER_PATTERN = re.compile(r"include/linebloom|kernels|src/bindings/[^/]+|src/[^/]+")
FRONT_END_PATTERN = re.compile(r"src/cli|src/bindings/[^/]+")
FILTER_HEADER_PATTERN = re.compile(
    PUBLIC + r"/(\w+_filter|auto_sizing|cache_guard|keyed|linebloom|open_any)\.h"
)
# Each external header pattern, with the only layer that may include it.
EXTERNAL_OWNERS = {
    r"hwy/.*": "kernels",
    r"omp\.h": PARALLEL,
    r"(sys|linux|net|netinet|arpa)/.*": PLATFORM,
    r"(dirent|dlfcn|fcntl|netdb|poll|sched|signal|spawn|termios|unistd)\.h": PLATFORM,
}
INCLUDE_PATTERN = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
OPENMP_PRAGMA_PATTERN = re.compile(r"\s*#\s*pragma\s+omp\b")


def find_layer(path: str) -> str | None:
    match = LAYER_PATTERN.match(path)
    return match[0] if match else None


def resolve_header(root: Path, source: Path, header: str) -> str | None:
    """Returns the path of `header` relative to `root`, or None if it is external."""
    for directory in (source.parent, root, root / "include"):
        if (directory / header).is_file():
            return os.path.relpath(directory / header, root)
    return None


def check_external_include(layer: str, header: str) -> str | None:
    for pattern, owner in EXTERNAL_OWNERS.items():
        if layer != owner and re.fullmatch(pattern, header):
            return f"only {owner} may include <{header}>"
    return None


def check_project_include(layer: str, header: str) -> str | None:
    header_layer = find_layer(header)
    if header_layer == layer:
        return None
    if layer not in LIBRARY_RANKS:
        if header_layer in (PUBLIC, PLATFORM) and not header.startswith(f"{PUBLIC}/detail/"):
            return None
        return f"a front end may include only public headers and {PLATFORM}, not {header}"
    rank = LIBRARY_RANKS[layer]
    if header_layer not in LIBRARY_RANKS or LIBRARY_RANKS[header_layer] >= rank:
        return f"{header} is not in a layer below {layer}"
    if rank < LIBRARY_RANKS[FILTERS] and FILTER_HEADER_PATTERN.fullmatch(header):
        return f"{header} declares a filter class, and {layer} is below {FILTERS}"
    return None


def check_line(root: Path, source: Path, layer: str, line: str) -> str | None:
    if layer != PARALLEL and OPENMP_PRAGMA_PATTERN.match(line):
        return f"only {PARALLEL} may use OpenMP"
    if not (include := INCLUDE_PATTERN.match(line)):
        return None
    if header := resolve_header(root, source, include[1]):
        return check_project_include(layer, header)
    return check_external_include(layer, include[1])


def find_violations(root: Path) -> Iterator[str]:
    for directory in ("include", "kernels", "src"):
        for source in sorted((root / directory).rglob("*")):
            if source.suffix not in (".h", ".c", ".cc"):
                continue
            path = source.relative_to(root).as_posix()
            layer = find_layer(path)
            if layer is None or not (layer in LIBRARY_RANKS or FRONT_END_PATTERN.fullmatch(layer)):
                yield f"{path}:1: the file is in no layer; add its directory to LIBRARY_RANKS"
                continue
            for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
                if message := check_line(root, source, layer, line):
                    yield f"{path}:{number}: {message}"


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(Path.cwd())) or None)
