#!/usr/bin/env python3
"""Runs the fenced samples of README.md and docs/*.md, each page in a temporary folder of its own.

Usage: manual_test.py WIREFAULT [PAGE...]

An `sh` block runs in Bash. Each command must exit 0, or N if its comment says `exits N`. Any other
block is saved as `sample.LANGUAGE`, and a command must read it: `wirefault list --config` for
`toml`, or one that the page names. A block that nothing runs or reads fails, unless it is excused.

HTML comments on the lines right above a fence, one a line, say more:

  <!-- before: COMMAND -->      Runs first, in the block's shell.
  <!-- after: COMMAND -->       Runs last, in the block's shell.
  <!-- file: NAME -->           Saves the block as NAME, for `after` or a later `sh` block to read.
  <!-- serve: ARGS as NAME -->  `wirefault serve ARGS` takes the place of NAME in the rest of the
                                page. NAME is a program, a URL, or a path that ends in `.sock`.
  <!-- tested-in: PATH -->      Excuses the block: that file of the repository tests it.
  <!-- not-run: REASON -->      Excuses the block.

Marks above a table or paragraph run each `wirefault …` command in it, in a new folder.

`$REPOSITORY` is the checkout. A page whose samples never call `wirefault verify` generates only two
cases for each generator.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SECONDS_PER_BLOCK = 300
# Samples find only these, so that none can download anything with `cargo`, `pip` or `npx`.
PROGRAMS = ("actionlint", "cat", "cp", "diff", "grep", "mkdir", "node", "sed", "sh", "sleep")

MARK = re.compile(r"<!-- (before|after|file|serve|tested-in|not-run): (.+) -->")
FENCE = re.compile(r"(`{3,}|~{3,})\s*(\w*).*")
INLINE_COMMAND = re.compile(r"`(wirefault [^`]+)`")
EXPECTED_EXIT = re.compile(r"^(.*?\S)[ \t]+# .*\bexits (\d+).*$", re.MULTILINE)
# What could send traffic to a server that this test did not start.
ADDRESS = re.compile(
    r"""(?:https?|wss?)://[^\s"']+|(?:--socket|socket =|"socket":) "?([^\s"']+)"""
    r"|release fetch|\bport = \d+"
)
SHELL_PRELUDE = """set -euo pipefail
trap 'echo "exit code $? from: $BASH_COMMAND"' ERR
trap 'kill $(jobs -p) 2> /dev/null || true' EXIT
exits() {
    local wanted=$1 got=0
    (eval "$2") || got=$?
    [ "$got" = "$wanted" ] || { echo "exit code $got, not $wanted, from: $2"; exit 1; }
}
"""


class SampleError(Exception):
    """A sample does not work, or nothing tests it."""


@dataclass
class Block:
    line: int
    language: str
    text: str
    marks: list[tuple[str, str]]

    def marked(self, name: str) -> list[str]:
        return [value for mark, value in self.marks if mark == name]

    @property
    def is_excused(self) -> bool:
        return bool(self.marked("tested-in") or self.marked("not-run"))


def blocks_of(page: Path) -> list[Block]:
    blocks: list[Block] = []
    marks: list[tuple[str, str]] = []
    lines = enumerate(page.read_text(encoding="utf-8").splitlines(), start=1)
    for number, line in lines:
        if mark := MARK.fullmatch(line.strip()):
            marks.append((mark[1], mark[2]))
        elif fence := FENCE.fullmatch(line.strip()):
            text, indent = "", line[: line.index(fence[1])]
            for _, inner in lines:
                if inner.strip() == fence[1]:
                    break
                text += inner.removeprefix(indent) + "\n"
            else:
                raise SampleError(f"line {number}: the fence is not closed")
            blocks.append(Block(number, fence[2], text, marks))
            marks = []
        elif marks:
            passage = [line, *takewhile(str.strip, (later for _, later in lines))]
            blocks += commands_inside(number, "\n".join(passage), marks)
            marks = []
    return blocks


def commands_inside(number: int, passage: str, marks: list[tuple[str, str]]) -> list[Block]:
    if not (commands := INLINE_COMMAND.findall(passage)):
        raise SampleError(f"line {number}: a mark must stand right above a fence or a command")
    blocks = []
    for index, command in enumerate(commands):
        own_folder = ("before", f"mkdir {number}-{index}; cd {number}-{index}")
        own_marks = [mark for mark in marks if mark[0] != "serve" or index == 0]
        blocks.append(Block(number, "sh", command, [own_folder, *own_marks]))
    return blocks


def stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


class Reader:
    """Someone who follows one page from top to bottom, starting in an empty folder."""

    def __init__(self, wirefault: Path, commands: str, cleanup: ExitStack) -> None:
        self.wirefault = wirefault
        self.cleanup = cleanup
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.folder, self.programs, self.log = root / "work", root / "bin", root / "log"
        self.folder.mkdir()
        self.programs.mkdir()
        found = {name: shutil.which(name) for name in PROGRAMS}
        for name, path in {**found, "python3": sys.executable, "wirefault": wirefault}.items():
            if path:
                (self.programs / name).symlink_to(path)
        self.environment = {
            "PATH": str(self.programs),
            "HOME": str(root),
            "TMPDIR": str(root),
            "REPOSITORY": str(REPOSITORY),
            # `verify` refuses a report with fewer than the default cases.
            "WIREFAULT_CASES": "" if "wirefault verify" in commands else "2",
        }
        # An address in the page, and that of the reference target which takes its place.
        self.addresses: dict[str, str] = {}

    def start(self, command: list[str], stdout: int, stderr: int | None) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        self.cleanup.callback(stop, process)
        return process

    def serve(self, mark: str) -> None:
        arguments, _, name = mark.partition(" as ")
        if "://" in name or name.endswith(".sock"):
            command = [str(self.wirefault), "serve", *shlex.split(arguments)]
            server = self.start(command, subprocess.PIPE, subprocess.DEVNULL)
            assert server.stdout
            if not (line := server.stdout.readline()):
                raise SampleError(f"`wirefault serve {arguments}` printed no ready line")
            ready = json.loads(line)
            self.addresses[name] = ready.get("url") or ready["socket"]
        else:
            program = (self.folder if name.startswith("./") else self.programs) / name
            program.unlink(missing_ok=True)
            program.write_text(f"#!/bin/sh\nexec wirefault serve {arguments}\n")
            program.chmod(0o755)

    def with_own_addresses(self, text: str) -> str:
        for written, served in self.addresses.items():
            text = text.replace(written, served)
        for match in ADDRESS.finditer(text):
            if (match[1] or match[0]) not in self.addresses.values():
                raise SampleError(f"`{match[0]}` is no server of this test; add a `serve` mark")
        return text

    def run(self, commands: list[str]) -> None:
        script = EXPECTED_EXIT.sub(
            lambda match: f"exits {match[2]} {shlex.quote(match[1])}",
            self.with_own_addresses("\n".join(commands)),
        )
        with self.log.open("wb") as log:
            bash = shutil.which("bash") or "bash"
            shell = self.start([bash, "-c", SHELL_PRELUDE + script], log.fileno(), log.fileno())
        try:
            code = shell.wait(SECONDS_PER_BLOCK)
        except subprocess.TimeoutExpired:
            raise SampleError(f"it did not end within {SECONDS_PER_BLOCK} s") from None
        if code != 0:
            output = self.log.read_text(errors="replace").splitlines()
            raise SampleError("\n".join(["it failed, and its output ends:", *output[-25:]]))

    def follow(self, block: Block, later_commands: str) -> None:
        for path in block.marked("tested-in"):
            if not (REPOSITORY / path).is_file():
                raise SampleError(f"{path} does not exist")
        if block.is_excused:
            return
        for mark in block.marked("serve"):
            self.serve(mark)
        before, after = block.marked("before"), block.marked("after")
        if block.language == "sh":
            self.run([*before, block.text, *after])
            return
        [name] = block.marked("file") or [f"sample.{block.language}"]
        is_only_parsed = block.language == "toml" and not after and not block.marked("file")
        if block.language == "toml":
            after = after or [f"wirefault list --config {name}"]
        # A command may name the file's folder instead.
        if not after and Path(name).parts[0] not in later_commands:
            raise SampleError(f"nothing reads this block; {Path(__file__).name} lists the marks")
        text = block.text if is_only_parsed else self.with_own_addresses(block.text)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        self.run([*before, *after])


def commands_in(blocks: list[Block]) -> str:
    return "".join(one.text for one in blocks if one.language == "sh" and not one.is_excused)


def check_page(wirefault: Path, page: Path) -> bool:
    started = time.monotonic()
    place = os.path.relpath(page)
    try:
        blocks = blocks_of(page)
        with ExitStack() as cleanup:
            reader = Reader(wirefault, commands_in(blocks), cleanup)
            for index, block in enumerate(blocks):
                place = f"{os.path.relpath(page)}:{block.line}"
                reader.follow(block, commands_in(blocks[index + 1 :]))
    except SampleError as error:
        print(f"FAIL {place}: {error}", flush=True)
        return False
    excused = sum(block.is_excused for block in blocks)
    counts = f"{len(blocks) - excused} run, {excused} excused, {time.monotonic() - started:.0f} s"
    print(f"ok   {os.path.relpath(page)}: {counts}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wirefault", type=Path, help="the binary")
    parser.add_argument("pages", type=Path, nargs="*", help="by default, all of them")
    arguments = parser.parse_args()
    wirefault = arguments.wirefault.resolve(strict=True)
    pages = arguments.pages or [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
    # Runs mostly wait, so more pages than cores are in progress at once.
    with ThreadPoolExecutor(max_workers=6) as pool:
        results = list(pool.map(lambda page: check_page(wirefault, page), pages))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
