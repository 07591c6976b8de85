"""A Tenon client for wirefault: do the task in WIREFAULT_TASK, print one outcome line, and exit.

It works as it is. Make `perform` call your client instead, and name that in IMPLEMENTATION.
"""

import json
import os
import socket
import time
import uuid
from pathlib import Path
from typing import Any

IMPLEMENTATION = {"name": "example client", "version": "0"}
MOST_RETRIES = 6


def send(path: str, params: dict[str, Any]) -> Any:
    """Gives the reply, or None if the connection closed without one."""
    request = {"v": 3, "id": str(uuid.uuid4()), "action": "intent.send", "params": params}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(json.dumps(request).encode() + b"\n")
        return json.loads(connection.makefile("rb").readline() or "null")


def may_have_run(error: dict[str, Any]) -> bool:
    """A write must not be sent again then. A domain error is the provider's own refusal."""
    code: str = error["code"]
    is_unsettled = code.startswith("tenon.") and error.get("outcome") == "unknown"
    return is_unsettled or code == "internal_error"


def perform(task: dict[str, Any]) -> dict[str, Any]:
    params, retries = task["params"], 0
    items: list[str] = []
    while retries <= MOST_RETRIES:
        reply = send(task["socket"], params)
        if reply is None:
            return {"outcome": "unknown"}
        if reply["ok"]:
            result = reply["result"]
            if task["kind"] == "send":
                return {"outcome": "succeeded"}
            if task["kind"] == "wait":
                return {"outcome": "succeeded" if result["met"] else "not-met"}
            items += [node["id"] for node in result["nodes"]]
            if result["nextCursor"] is None:
                return {"outcome": "succeeded", "items": items}
            params = {**params, "input": {**params["input"], "cursor": result["nextCursor"]}}
            continue
        error = reply["error"]
        if error["code"] == "dev.tenon.core.user-cancelled":
            return {"outcome": "cancelled"}
        if may_have_run(error):
            return {"outcome": "unknown"}
        if error["code"] == "dev.tenon.core.cursor-invalidated":
            params, items = task["params"], []
        elif error["code"] in ("busy", "not_ready") or error.get("retryable"):
            delay = error.get("retryAfterMs", error.get("retryAfterMilliseconds", 50 << retries))
            time.sleep(delay / 1000)
        else:
            break
        retries += 1
    return {"outcome": "failed"}


outcome = perform(json.loads(Path(os.environ["WIREFAULT_TASK"]).read_bytes()))
print(json.dumps({**outcome, "implementation": IMPLEMENTATION}))
