#!/usr/bin/env python3
"""Times `dedup --column` and `query --column` beside mawk and Miller on CSV, and jq on JSON Lines.

On Debian: apt-get install mawk miller time. Install jq 1.8 or later, as from conda-forge: with
Debian 12's jq 1.6, the time of `dedup` is quadratic.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import Candidate, parse_count, print_rows

# The keys are a permutation of the row numbers, except that 1% repeat an earlier row's.
GENERATOR = r"""BEGIN {
  srand(1)
  print "time,id,page" > csv
  for (i = 1; i <= row_count; i++) {
    id = sprintf("user-%d", (rand() < 0.01 ? 1 + int(rand() * i) : i) * 48271 % 2147483647)
    printf "%d,%s,/page/%d\n", i, id, i % 1000 > csv
    printf "{\"time\":%d,\"id\":\"%s\",\"page\":\"/page/%d\"}\n", i, id, i % 1000 > jsonl
    if (i % 10 == 0) print id > keys
  }
}"""
MAWK_QUERY = "NR == FNR { keys[$0]; next } FNR == 1 || $2 in keys"
JQ_DEDUP = (
    "foreach inputs as $row ({}; .[$row.id] += 1; if .[$row.id] == 1 then $row else empty end)"
)
JQ_QUERY = '($keys / "\\n" | INDEX(.)) as $set | inputs | select($set[.id])'


def run_comparison(tool: str, row_count: int, round_count: int, directory: Path) -> None:
    csv, jsonl, keys, filter_path = (directory / name for name in ("csv", "jsonl", "keys", "lbf"))
    variables = {"row_count": row_count, "csv": csv, "jsonl": jsonl, "keys": keys}
    assignments = [f"-v{name}={value}" for name, value in variables.items()]
    subprocess.run(["mawk", *assignments, GENERATOR], check=True)
    # At this rate no false positive is expected, so every candidate prints the same records.
    subprocess.run([tool, "build", keys, "-o", filter_path, "--fpr", "1e-9"], check=True)

    def create_candidate(record_format: str, *arguments: str) -> Candidate:
        options = ["--format", record_format, "--column", "id"]
        return Candidate("linebloom", [tool, *arguments, *options])

    key_table = directory / "keys.csv"
    key_table.write_text("id\n" + "\n".join(dict.fromkeys(keys.read_text().split())) + "\n")
    comparisons = {
        (csv, "dedup"): [
            create_candidate("csv", "dedup"),
            Candidate("mawk", ["mawk", "-F,", "!seen[$2]++"]),
            Candidate("miller", ["mlr", "--csv", "head", "-n", "1", "-g", "id"]),
        ],
        (csv, "query"): [
            create_candidate("csv", "query", str(filter_path)),
            Candidate("mawk", ["mawk", "-F,", MAWK_QUERY, str(keys), "-"]),
            Candidate("miller", ["mlr", "--csv", "join", "-j", "id", "-f", str(key_table)]),
        ],
        (jsonl, "dedup"): [
            create_candidate("jsonl", "dedup"),
            Candidate("jq", ["jq", "-cn", JQ_DEDUP]),
        ],
        (jsonl, "query"): [
            create_candidate("jsonl", "query", str(filter_path)),
            Candidate("jq", ["jq", "-cn", "--rawfile", "keys", str(keys), JQ_QUERY]),
        ],
    }
    print(f"{row_count} records, medians of {round_count}")
    print(f"{'':18}{'seconds':>9}{'ratio':>9}{'peak MB':>10}{'ratio':>9}")
    for (records, command), candidates in comparisons.items():
        for _ in range(round_count):
            counts = {candidate.name: candidate.run(records, directory) for candidate in candidates}
            if len(set(counts.values())) > 1:
                sys.exit(f"{command}: the candidates printed different numbers of lines: {counts}")
        print(records.name)
        print_rows(command, candidates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    default_tool = Path(__file__).resolve().parents[2] / "build/bin/linebloom"
    parser.add_argument("--tool", default=str(default_tool), help="default: build/bin/linebloom")
    parser.add_argument("--records", type=parse_count, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="linebloom-bench-") as directory:
        run_comparison(arguments.tool, arguments.records, arguments.rounds, Path(directory))
