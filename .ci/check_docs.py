"""Runs each `$` command in the docs' console blocks and compares what it prints with what follows it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def examples(page: Path) -> Iterator[tuple[str, str]]:
    """Each command, with its continuation lines, and its output."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def main() -> int:
    passed = failed = 0
    for page in map(Path, sys.argv[1:]):
        for command, expected in examples(page):
            shell = ["bash", "-o", "pipefail", "-c", command]
            done = subprocess.run(shell, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1200)
            if done.returncode == 0 and done.stdout == expected:
                passed += 1
            else:
                failed += 1
                print(f"{page}: $ {command}\nexpected:\n{expected}got, with exit {done.returncode}:\n{done.stdout}")
    print(f"docs: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
