"""Runs check_layers.py on small source trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().with_name("check_layers.py")
HEADERS = (
    "include/linebloom/block_filter.h",
    "include/linebloom/detail/layout.h",
    "include/linebloom/keys.h",
    "kernels/kernels.h",
    "src/bindings/java/handle.h",
    "src/bulk/bulk.h",
    "src/classic/guava_file.h",
    "src/cli/output.h",
    "src/filters/parts.h",
    "src/platform/file.h",
)
ALLOWED_LINES = (
    ("kernels/a.cc", "#include <hwy/highway.h>"),
    ("src/parallel/a.cc", "#include <omp.h>\n#pragma omp parallel"),
    ("src/platform/a.cc", "#include <sys/mman.h>"),
    ("src/filters/a.cc", '#include "src/bulk/bulk.h"\n#include "linebloom/block_filter.h"'),
    ("src/format/a.cc", '#include "linebloom/keys.h"'),
    ("src/cli/a.cc", '#include "src/cli/output.h"\n#include "src/platform/file.h"'),
    ("src/bindings/java/a.cc", '#include "handle.h"\n#include <linebloom/keys.h>'),
)
FORBIDDEN_LINES = (
    ("include/linebloom/a.h", '#include "kernels/kernels.h"'),
    ("include/linebloom/detail/a.h", '#include "src/platform/file.h"'),
    ("include/linebloom/a.h", "#include <hwy/highway.h>"),
    ("src/bulk/a.cc", '#include "src/filters/parts.h"'),
    ("src/bulk/a.cc", '#include "../filters/parts.h"'),
    ("src/bulk/a.cc", "#  include <omp.h>"),
    ("src/bulk/a.cc", "#pragma omp parallel for"),
    ("src/format/a.cc", '#include "linebloom/block_filter.h"'),
    ("src/format/a.cc", "#include <sys/mman.h>"),
    ("src/filters/a.cc", '#include "src/cli/output.h"'),
    ("src/guard/a.cc", '#include "src/classic/guava_file.h"'),
    ("src/cli/a.cc", '#include "src/bulk/bulk.h"'),
    ("src/cli/a.cc", "#include <linebloom/detail/layout.h>"),
    ("src/cli/a.cc", "#include <unistd.h>"),
    ("src/bindings/python/a.cc", '#include "src/bindings/java/handle.h"'),
    ("src/unknown/a.cc", ""),
)


def run_checker(source_path: str, text: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as root:
        for path, content in {**dict.fromkeys(HEADERS, ""), source_path: text}.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_text(content, encoding="utf-8")
        command = [sys.executable, str(CHECKER)]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


class CheckLayersTest(unittest.TestCase):
    def test_accepts_includes_of_lower_layers(self) -> None:
        for path, text in ALLOWED_LINES:
            with self.subTest(path=path, text=text):
                result = run_checker(path, text)
                assert (result.returncode, result.stderr) == (0, "")

    def test_fails_with_the_location_of_each_violation(self) -> None:
        for path, text in FORBIDDEN_LINES:
            with self.subTest(path=path, text=text):
                result = run_checker(path, text)
                assert result.returncode == 1
                assert result.stderr.startswith(f"{path}:1: "), result.stderr


if __name__ == "__main__":
    unittest.main()
