"""A wirefault launcher for a Tenon control plane: start it, and print one ready line.

It works as it is, because `start` runs wirefault's reference target. Make it start yours, and
name that in IMPLEMENTATION. wirefault stops this process and its children at the end of the run.

An app that is already running needs no launcher: in wirefault.toml, replace `command` with
`socket = "PATH"`.
"""

import json
import subprocess
import threading

IMPLEMENTATION = {"name": "placeholder from wirefault init", "version": "0"}

# While this is False, only probes that are safe on a working desktop are sent. True also lets the
# suite write, take focus, show dialogs, fill the connection cap and cause a quarantine strike.
DISPOSABLE = False


def start() -> str:
    """Starts the control plane, and gives the path of its socket once it listens."""
    placeholder = subprocess.Popen(["wirefault", "serve", "tenon"], stdout=subprocess.PIPE)
    assert placeholder.stdout
    return str(json.loads(placeholder.stdout.readline())["socket"])


# The ready line. With a tenon-cli to test, add its path as "cli".
ready = {"socket": start(), "implementation": IMPLEMENTATION, "disposable": DISPOSABLE}
print(json.dumps(ready), flush=True)
threading.Event().wait()
