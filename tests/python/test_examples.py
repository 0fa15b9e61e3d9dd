"""The manual's examples and the Parquet example run as written."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_manual_examples_match_their_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs/python.md").read_text()
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", manual, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (results.failed, results.attempted) == (0, manual.count(">>> "))


def test_pruned_join_equals_plain_join():
    command = [sys.executable, ROOT / "examples/parquet_join/join.py", "--events", "2e5"]
    stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    plain, pruned = re.findall(r"([\d,]+) rows", stdout)
    assert plain == pruned != "0"
    assert "same rows" in stdout
