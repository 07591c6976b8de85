"""Measures how reliably default runs find the defects that only generators catch.

python3 harness/benches/seeds.py target/release/wirefault [SEEDS [SUITE...]]

Exits 1 if a defect is missed on more than one seed in 20, or shrinks to more than three steps.
A defect of the release's documents is left out unless WIREFAULT_RELEASE is set.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory


def findings(binary: str, suite: str, defect: str, check: str, seed: int) -> list[tuple[str, int]]:
    """The name of each shrunk case, and its number of steps."""
    with TemporaryDirectory() as out:
        run = [binary, "run", suite, "--filter", check, "--seed", str(seed), "--out", out]
        serve = [binary, "serve", suite, "--defect", defect]
        subprocess.run([*run, "--", *serve], capture_output=True, check=False)
        checks = json.loads(Path(out, "report.json").read_bytes())["checks"]
        saved = [found["saved"] for one in checks for found in one.get("findings", [])]
        cases = [json.loads(Path(out, path).read_bytes())["cases"][0] for path in saved]
        return [(case["name"], len(case.get("steps", [case]))) for case in cases]


def main(binary: str, seeds: int, suites: list[str]) -> bool:
    is_reliable = True
    print("suite\tdefect\tfound\twith one finding\tmost steps\tcommonest cases")
    for suite in suites or ["jcs", "mwp-sdk", "mwp"]:
        listed = subprocess.check_output([binary, "serve", suite, "--list"], text=True)
        for kind, defect, trips, *_ in (line.split("\t") for line in listed.splitlines()):
            if kind != "defect" or not all("/generated/" in check for check in trips.split()):
                continue
            check = trips.split()[0]
            if "/release-" in check and not os.environ.get("WIREFAULT_RELEASE"):
                continue
            runs = [findings(binary, suite, defect, check, seed) for seed in range(1, seeds + 1)]
            found, single = sum(map(bool, runs)), sum(len(run) == 1 for run in runs)
            steps = max((steps for run in runs for _, steps in run), default=0)
            names = Counter(name for run in runs for name, _ in run).most_common(3)
            print(suite, defect, found, single, steps, names, sep="\t", flush=True)
            is_reliable &= found * 20 >= seeds * 19 and steps <= 3
    return is_reliable


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 20, sys.argv[3:]) else 1)
