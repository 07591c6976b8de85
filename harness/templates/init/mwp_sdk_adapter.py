"""A wirefault adapter for an MWP library: one JSON request a line in, one reply a line out.

It works as it is, because its operations ask wirefault's reference library. Make them call yours,
name that in IMPLEMENTATION, and delete the placeholder. List in OPERATIONS those that you connect:
`verify` is needed, and `admit`, `canonicalize` and `validate` each prove one more profile. Stdout
is for replies only; log to stderr.
"""

import json
import subprocess
import sys
from base64 import b64decode, b64encode
from typing import Any

IMPLEMENTATION = {"name": "placeholder from wirefault init", "version": "0"}
OPERATIONS = ["verify", "admit"]
PLACEHOLDER = subprocess.Popen(
    ["wirefault", "serve", "mwp-sdk"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)


class RejectedError(Exception):
    """Its argument is what the library would put on the wire: {"code": ..., "message": ...}."""


class AdmissionLog:
    """Plays back one `admit` request, and records what the library asks. Answers are dictionaries
    with a `status`, and with `record` (bytes) and `authenticatedService` if they hold a record."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.calls: list[dict[str, str]] = []

    def lookup(self, organization_id: str, signing_hash: str) -> dict[str, Any]:
        key = {"organizationId": organization_id, "signingHash": signing_hash}
        self.calls.append({"call": "lookup", **key})
        return self.decoded(self.request["lookup"])

    def trusted_context(self) -> dict[str, Any]:
        self.calls.append({"call": "trusted-context"})
        return dict(self.request["trustedContext"] or {})

    def append(self, organization_id: str, signing_hash: str, record: bytes) -> dict[str, Any]:
        key = {"organizationId": organization_id, "signingHash": signing_hash}
        self.calls.append({"call": "append", **key, "record": b64encode(record).decode()})
        return self.decoded(self.request["append"] or {"status": "unavailable"})

    @staticmethod
    def decoded(answer: dict[str, Any]) -> dict[str, Any]:
        return {**answer, "record": b64decode(answer["record"])} if "record" in answer else answer


def verify(kind: str, document: bytes, registry: bytes) -> str:
    """Runs the six stages on the exact bytes of a Signed Document, and gives its signing hash."""
    reply = ask_placeholder(op="verify", kind=kind, document=document, registry=registry)
    if not reply["ok"]:
        raise RejectedError(reply["error"])
    return str(reply["signingHash"])


def admit(kind: str, document: bytes, registry: bytes, mode: str, log: AdmissionLog) -> bytes:
    """Runs `first-admission` or `historical-replay`, and gives the validated record.

    Hand `log` to your library as its Admission Log and its trusted context. The placeholder is
    another process, so its calls are repeated on `log` here.
    """
    script = {name: log.request[name] for name in ("trustedContext", "lookup", "append")}
    reply = ask_placeholder(
        op="admit", kind=kind, document=document, registry=registry, mode=mode, **script
    )
    for call in reply["calls"]:
        if call["call"] == "lookup":
            log.lookup(call["organizationId"], call["signingHash"])
        elif call["call"] == "append":
            log.append(call["organizationId"], call["signingHash"], b64decode(call["record"]))
        else:
            log.trusted_context()
    if not reply["ok"]:
        raise RejectedError(reply["error"])
    return b64decode(reply["record"])


def canonicalize(document: bytes) -> bytes:
    """Gives the RFC 8785 form. If your library takes a value, use the parser of its `verify`."""
    reply = ask_placeholder(op="canonicalize", document=document)
    if not reply["ok"]:
        raise RejectedError(reply["error"])
    return b64decode(reply["canonical"])


def validate(schema: str, document: bytes) -> None:
    """Checks a document against the schema of that name, such as `websocket-frame`."""
    reply = ask_placeholder(op="validate", schema=schema, document=document)
    if not reply["ok"]:
        raise RejectedError(reply["error"])


def ask_placeholder(**request: object) -> dict[str, Any]:
    assert PLACEHOLDER.stdin and PLACEHOLDER.stdout
    line = json.dumps({"id": 1, **request}, default=lambda payload: b64encode(payload).decode())
    PLACEHOLDER.stdin.write(f"{line}\n".encode())
    PLACEHOLDER.stdin.flush()
    return dict(json.loads(PLACEHOLDER.stdout.readline()))


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        return {"ok": True, "implementation": IMPLEMENTATION, "ops": OPERATIONS}
    document, log = b64decode(request["document"]), AdmissionLog(request)
    try:
        if request["op"] == "canonicalize":
            return {"ok": True, "canonical": b64encode(canonicalize(document)).decode()}
        if request["op"] == "validate":
            validate(request["schema"], document)
            return {"ok": True}
        registry = b64decode(request["registry"])
        if request["op"] == "verify":
            return {"ok": True, "signingHash": verify(request["kind"], document, registry)}
        record = admit(request["kind"], document, registry, request["mode"], log)
        return {"ok": True, "record": b64encode(record).decode(), "calls": log.calls}
    except RejectedError as rejection:
        return {"ok": False, "error": rejection.args[0], "calls": log.calls}
    except Exception as crash:  # noqa: BLE001 (anything but a rejection is reported as a crash)
        return {"ok": False, "crash": repr(crash)}


for line in sys.stdin.buffer:
    message = json.loads(line)
    print(json.dumps({"id": message["id"], **answer(message)}), flush=True)
