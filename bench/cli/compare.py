#!/usr/bin/env python3
"""Times whole linebloom commands beside DCSO's bloom, mawk and sort -u.

On Debian: apt-get install golang-github-dcso-bloom-cli mawk time wpolish
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

COMMANDS = ("build", "query", "dedup")
PEERS = ("bloom", "mawk", "sort")

# Key numbers pass through two rounds of a bijection, so that the line order is pseudorandom.
GENERATOR = r"""BEGIN {
  srand(1)
  for (i = 1; i <= lines; i++) {
    key = distinct ? 1 + int(rand() * distinct) : rand() < 0.01 ? 1 + int(rand() * i) : i
    printf "user-%d\n", key * 48271 % 2147483647 * 69621 % 2147483647
  }
}"""


@dataclass
class Candidate:
    """A command line that reads the keys from standard input, and its measurements."""

    name: str
    argv: list[str]
    seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0

    def run(self, keys: Path, work_directory: Path) -> int:
        """Runs once and returns the number of lines printed."""
        output, memory = work_directory / "output", work_directory / "memory"
        with keys.open("rb") as source, output.open("wb") as sink:
            start = time.perf_counter()
            subprocess.run(
                ["time", "-f", "%M", "-o", str(memory), *self.argv],
                stdin=source,
                stdout=sink,
                env={**os.environ, "LC_ALL": "C"},
                check=True,
            )
            self.seconds.append(time.perf_counter() - start)
        self.peak_mb = max(self.peak_mb, int(memory.read_text()) * 1024 / 1e6)
        printed_count = count_lines(output)
        # Otherwise the next candidate would be slowed by its writeback.
        output.unlink()
        return printed_count


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def create_candidates(
    tool: str, line_count: int, work_directory: Path
) -> dict[str, list[Candidate]]:
    """Returns each command's candidates, with linebloom first."""
    filter_path, bloom_path = str(work_directory / "keys.lbf"), str(work_directory / "keys.bloom")
    return {
        # bloom is given the key count, and does not sync its file. linebloom counts, and syncs.
        "build": [
            Candidate("linebloom", [tool, "build", "-o", filter_path, "--fpr", "0.01"]),
            Candidate(
                "bloom", ["bloom", "create", "-p", "0.01", "-n", str(line_count), bloom_path]
            ),
        ],
        "query": [
            Candidate("linebloom", [tool, "query", filter_path]),
            Candidate("bloom", ["bloom", "check", bloom_path]),
        ],
        "dedup": [
            Candidate("linebloom", [tool, "dedup"]),
            Candidate("mawk", ["mawk", "!seen[$0]++"]),
            Candidate("sort", ["sort", "-u", "-S", "50%"]),
        ],
    }


def print_rows(command: str, candidates: list[Candidate]) -> None:
    baseline = candidates[0]
    for candidate in candidates:
        speedup = statistics.median(
            a / b for a, b in zip(candidate.seconds, baseline.seconds, strict=True)
        )
        print(
            f"{command:8}{candidate.name:10}{statistics.median(candidate.seconds):9.3f}{speedup:8.1f}x"
            f"{candidate.peak_mb:10.1f}{candidate.peak_mb / baseline.peak_mb:8.1f}x",
            flush=True,
        )


def parse_count(text: str) -> int:
    return int(float(text))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    default_tool = Path(__file__).resolve().parents[2] / "build/bin/linebloom"
    parser.add_argument("--tool", default=str(default_tool), help="default: build/bin/linebloom")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--file", type=Path, default=Path("/usr/share/dict/polish"))
    source.add_argument(
        "--lines", type=parse_count, help="generate this many lines, 1%% of them repeats"
    )
    parser.add_argument(
        "--distinct", type=parse_count, default=0, help="sample --lines from this many keys"
    )
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    return parser.parse_args()


def run_comparison(arguments: argparse.Namespace, work_directory: Path) -> None:
    keys = arguments.file
    if arguments.lines:
        keys = work_directory / "keys"
        sizes = ["-v", f"lines={arguments.lines}", "-v", f"distinct={arguments.distinct}"]
        with keys.open("wb") as sink:
            subprocess.run(["mawk", *sizes, GENERATOR], stdout=sink, check=True)
            os.fsync(sink.fileno())
    line_count = count_lines(keys)
    selected = {
        command: [
            candidate
            for candidate in candidates
            if candidate.name in ("linebloom", *arguments.peers)
        ]
        for command, candidates in create_candidates(
            arguments.tool, line_count, work_directory
        ).items()
    }
    if "query" in arguments.commands and "build" not in arguments.commands:
        for builder in selected["build"]:
            builder.run(keys, work_directory)

    print(f"{line_count} lines, {keys.stat().st_size / 1e6:.1f} MB, medians of {arguments.rounds}")
    print(f"{'':18}{'seconds':>9}{'ratio':>9}{'peak MB':>10}{'ratio':>9}")
    for command, candidates in selected.items():
        if command not in arguments.commands:
            continue
        for _ in range(arguments.rounds):
            counts = {
                candidate.name: candidate.run(keys, work_directory) for candidate in candidates
            }
            if len(set(counts.values())) > 1:
                sys.exit(f"{command}: the candidates printed different numbers of lines: {counts}")
        print_rows(command, candidates)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="linebloom-bench-") as directory:
        run_comparison(parse_arguments(), Path(directory))
