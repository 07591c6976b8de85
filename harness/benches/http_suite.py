"""Measures the `http` suite on the reference API, beside Schemathesis.

pip install schemathesis==4.32.5
python3 harness/benches/http_suite.py target/release/wirefault [cost] [scale] [defects | DEFECT...]

It needs GNU time and strace. Exits 1 if a target is missed, or if wirefault misses a defect.
Each run's output stays in target/http-bench, where the failures that are counted can be read.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

SCHEMATHESIS_VERSION = "4.32.5"
ROOT = Path(__file__).resolve().parents[2]
LOGS = ROOT / "target/http-bench"
REFERENCE = ROOT / "harness/http/src/reference"
CONTRACT = (REFERENCE / "contract.toml").read_text()
BEARER = "Bearer ada-test-token-0123456789"
SEEDS = [1, 2, 3]
FEW_ROUTES, MANY_ROUTES = 50, 500


class Run(NamedTuple):
    cpu_seconds: float
    peak_mib: float
    report: Any


@contextmanager
def reference_api(binary: str, defect: str | None = None) -> Iterator[Any]:
    """Yields the ready line of a new server."""
    command = [binary, "serve", "http", *(["--defect", defect] if defect else [])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield json.loads(server.stdout.readline())
        finally:
            server.kill()


def add_note(url: str) -> int:
    headers = {"Authorization": BEARER, "Content-Type": "application/json"}
    request = Request(f"{url}/notes", b'{"title": "fixture", "text": ""}', headers)
    with build_opener(ProxyHandler({})).open(request) as answer:
        return int(json.load(answer)["id"])


def measure(name: str, command: list[str], files: dict[str, str]) -> Run:
    """Runs `command` in a new folder that holds `files`. It must write report.json there."""
    # Hypothesis builds its Unicode tables once, at a cost that a user's later runs do not have.
    env = os.environ | {"HYPOTHESIS_STORAGE_DIRECTORY": str(LOGS / "hypothesis")}
    with TemporaryDirectory() as folder, (LOGS / f"{name}.txt").open("w") as log:
        for file, text in files.items():
            Path(folder, file).write_text(text)
        # The peak of a child of this script would start at the script's own size.
        timed = ["time", "--quiet", "--format=%M", "--output=peak", *command]
        child = subprocess.Popen(timed, cwd=folder, env=env, stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        peak_mib = int(Path(folder, "peak").read_text()) / 1024
        report = json.loads(Path(folder, "report.json").read_bytes())
        return Run(usage.ru_utime + usage.ru_stime, peak_mib, report)


def wirefault(program: list[str], name: str, contract: str, *flags: str) -> Run:
    command = [*program, "run", "--config=wirefault.toml", "--out=.", "--allow=writes", *flags]
    return measure(f"{name}.wirefault", command, {"wirefault.toml": contract})


def passing_run(binary: str, routes: int | None, seed: int, *tracer: str) -> Run:
    """With the API's own contract if `routes` is None."""
    name = f"{routes or 'cost'}-{seed}"
    # A large contract has no `rate_limit`, and a 429 would only add waits.
    with reference_api(binary, "no-limit" if routes else None) as ready:
        contract = large_contract(routes, ready["url"]) if routes else CONTRACT
        flags = [f"--url={ready['url']}", f"--seed={seed}"]
        run = wirefault([*tracer, binary], name, contract, *flags)
    assert run.report["result"] == "pass", f"{name} does not pass; see {LOGS}"
    return run


def count_requests(binary: str, routes: int | None) -> int:
    """Each request has a connection of its own. Tracing costs time, so this is a separate run."""
    trace = LOGS / "connects.txt"
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect", f"--output={trace}"]
    passing_run(binary, routes, SEEDS[0], *strace)
    return trace.read_text().count("connect(")


def description() -> str:
    """The API's OpenAPI file, with the rules of our contract added that OpenAPI can state."""
    document = json.loads((REFERENCE / "openapi.json").read_bytes())
    errors = document["components"]["responses"]
    for status, error in errors.items():
        schema = error["content"]["application/problem+json"]["schema"]
        schema["properties"]["status"]["const"] = int(status)
    challenge = {"type": "string", "pattern": r"^\w+ \w+="}
    errors["401"]["headers"] = {"WWW-Authenticate": {"required": True, "schema": challenge}}
    errors["429"]["headers"] = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    return json.dumps(document)


def schemathesis(name: str, ready: Any, seed: int, *flags: str) -> Run:
    login = ready.get("users", {}).get("ada", {}).get("basic")
    command = ["schemathesis", "run", "openapi.json", f"--url={ready['url']}", "--checks=all"]
    command += [f"--auth={login}" if login else f"--header=Authorization: {BEARER}"]
    command += [f"--seed={seed}", "--generation-database=none", "--report-json-path=report.json"]
    # A busy machine must not cut its run short.
    command += ["--suppress-health-check=too_slow", *flags]
    run = measure(f"{name}.schemathesis", command, {"openapi.json": description()})
    assert run.report["complete"], f"{name} is incomplete; see {LOGS}"
    return run


def medians(name: str, runs: list[Run], work: str) -> tuple[float, float]:
    cpu, peak = median(run.cpu_seconds for run in runs), median(run.peak_mib for run in runs)
    each = ", ".join(f"{run.cpu_seconds:.2f} s {run.peak_mib:.1f} MiB" for run in runs)
    print(f"{name}: {cpu:.2f} s of CPU, {peak:.1f} MiB, {work} ({each})")
    return cpu, peak


def within(name: str, ratio: float, target: float) -> bool:
    print(f"{name}: {ratio:.3f} times; {'within' if ratio <= target else 'MISSES'} {target}")
    return ratio <= target


def cost(binary: str) -> bool:
    with reference_api(binary) as ready:
        schemathesis("warm-up", ready, 1, "--max-examples=5")
    ours, theirs = [], []
    for seed in SEEDS:
        ours.append(passing_run(binary, None, seed))
        with reference_api(binary) as ready:
            theirs.append(schemathesis(f"cost-{seed}", ready, seed))
    cases = median(run.report["test_cases"]["generated"] for run in theirs)
    our_cpu, our_peak = medians("wirefault", ours, f"{count_requests(binary, None)} requests")
    their_cpu, their_peak = medians("Schemathesis", theirs, f"{cases} test cases")
    is_fast = within("CPU time", our_cpu / their_cpu, 0.1)
    return within("memory", our_peak / their_peak, 0.2) and is_fast


def large_contract(routes: int, url: str) -> str:
    """Five routes under each of /v1, /v2 and so on, so that every size has the same mix."""
    contract, *tables = re.split(r'(?m)^(?=\["[A-Z]+ /)', re.sub(r"rate_limit = .*", "", CONTRACT))
    tables = [table for table in tables if not table.startswith('["GET /notes"]')]
    assert routes % len(tables) == 0
    for version in range(1, routes // len(tables) + 1):
        # All prefixes share one store, so each needs a note of its own to delete.
        own = "".join(table.replace(" /", f" /v{version}/", 1) for table in tables)
        contract += own.replace("path = { id = 1 }", f"path = {{ id = {add_note(url)} }}")
    return contract


def scale(binary: str) -> bool:
    runs: dict[int, list[Run]] = {FEW_ROUTES: [], MANY_ROUTES: []}
    for seed in SEEDS:
        for routes, own in runs.items():
            own.append(passing_run(binary, routes, seed))
    requests = {routes: count_requests(binary, routes) for routes in runs}
    cpu = {n: medians(f"{n} routes", runs[n], f"{requests[n]} requests")[0] for n in runs}
    is_fast = within("CPU time", cpu[MANY_ROUTES] / cpu[FEW_ROUTES], 11)
    return within("requests", requests[MANY_ROUTES] / requests[FEW_ROUTES], 11) and is_fast


def schemathesis_failures(binary: str, defect: str | None) -> set[str]:
    with reference_api(binary, defect) as ready:
        # Else a failure that the sound API has too would end the search of its operation.
        run = schemathesis(defect or "sound", ready, 1, "--continue-on-failure")
    return {failure["title"] for failure in run.report["failures"] + run.report["errors"]}


def wirefault_verdict(binary: str, defect: str, checks: str) -> str:
    """The worst verdict of the checks that must catch the defect."""
    serve = [binary, "serve", "http", "--defect", defect]
    report = wirefault([binary], defect, CONTRACT, "--allow=timing", "--", *serve).report
    patterns = re.sub("CLASS|ROUTE", "*", checks).split()
    own = [one for one in report["checks"] if any(fnmatch(one["id"], p) for p in patterns)]
    return next((v for v in ["fail", "warn"] if any(one["verdict"] == v for one in own)), "MISSED")


def defects(binary: str, names: set[str]) -> bool:
    """Of all defects, if `names` is empty."""
    listed = subprocess.check_output([binary, "serve", "http", "--list"], text=True)
    rows = [line.split("\t") for line in listed.splitlines() if line.startswith("defect\t")]
    checks = {name: checks for _, name, checks, _ in rows if name in names or not names}
    assert names <= checks.keys(), f"not defects: {names - checks.keys()}"
    usual = schemathesis_failures(binary, None)
    print(f"Schemathesis on the sound API: {'; '.join(sorted(usual))}")
    print("defect\twirefault\tfurther failures of Schemathesis")

    def compare(defect: str) -> tuple[bool, bool]:
        verdict = wirefault_verdict(binary, defect, checks[defect])
        further = schemathesis_failures(binary, defect) - usual
        print(f"{defect}\t{verdict}\t{'; '.join(sorted(further))}", flush=True)
        return verdict != "MISSED", bool(further)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        ours, theirs = map(sum, zip(*pool.map(compare, checks), strict=True))
    print(f"Of {len(checks)}, wirefault finds {ours}. Schemathesis fails further with {theirs}.")
    return bool(ours == len(checks))


def main(binary: str, parts: set[str]) -> bool:
    version = subprocess.check_output(["schemathesis", "--version"], text=True).split()[-1]
    assert version == SCHEMATHESIS_VERSION, f"install schemathesis=={SCHEMATHESIS_VERSION}"
    LOGS.mkdir(parents=True, exist_ok=True)
    results = [part(binary) for part in [cost, scale] if part.__name__ in parts]
    if rest := parts - {"cost", "scale"}:
        results.append(defects(binary, rest - {"defects"}))
    return all(results)


if __name__ == "__main__":
    chosen = set(sys.argv[2:]) or {"cost", "scale", "defects"}
    sys.exit(0 if main(str(Path(sys.argv[1]).resolve()), chosen) else 1)
