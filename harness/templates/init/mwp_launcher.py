"""A wirefault launcher for an MWP server: seed it, start it, and print one ready line.

It works as it is, because `start` runs wirefault's reference server. Make it start yours, and
name that in IMPLEMENTATION. wirefault stops this process and its children at the end of the run.
"""

import json
import os
import subprocess
import threading
from pathlib import Path
from typing import Any

IMPLEMENTATION = {"name": "placeholder from wirefault init", "version": "0"}


def start(world: dict[str, Any]) -> str:
    """Starts the server on a free loopback port, and gives its ws:// URL once it listens.

    Seed it from `world` first (`wirefault world` writes an example):
      world["agents"]   register each Agent with all of its keys, the expired and revoked too
      world["groups"]   create each Group with its Mission, Coordinator and Memberships
      world["signingKey"], world["sessionSecret"]   use these, so that a leak of them is noticed
    """
    # The placeholder reads the same world from WIREFAULT_WORLD.
    placeholder = subprocess.Popen(["wirefault", "serve", "mwp"], stdout=subprocess.PIPE)
    assert placeholder.stdout
    return str(json.loads(placeholder.stdout.readline())["url"])


url = start(json.loads(Path(os.environ["WIREFAULT_WORLD"]).read_bytes()))
# The ready line. With a control hook, add its URL as "control"; with WorkItems, "offers": ["work"].
print(json.dumps({"url": url, "implementation": IMPLEMENTATION}), flush=True)
threading.Event().wait()
