"""A wirefault adapter for an RFC 8785 library: one JSON request a line in, one reply a line out.

It works as it is, with a small placeholder for the library. Make `canonicalize` call yours, name it
in IMPLEMENTATION, and delete the placeholder. Stdout is for replies only; log to stderr.
"""

import json
import sys
from base64 import b64decode, b64encode
from decimal import Decimal
from typing import Any

IMPLEMENTATION = {"name": "placeholder from wirefault init", "version": "0"}


def canonicalize(document: bytes) -> bytes:
    """Takes exact bytes, which may not be valid JSON. Raises ValueError to reject them."""
    value = json.loads(document.decode(), parse_int=float, object_pairs_hook=placeholder_object)
    return placeholder_text(value).encode()


def placeholder_object(members: list[tuple[str, object]]) -> dict[str, object]:
    if len(dict(members)) < len(members):
        raise ValueError("a member name is repeated")
    return dict(sorted(members, key=lambda member: member[0].encode("utf-16-be")))


def placeholder_text(value: object) -> str:
    if isinstance(value, dict):
        members = (
            f"{placeholder_text(name)}:{placeholder_text(item)}" for name, item in value.items()
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(placeholder_text, value)) + "]"
    if isinstance(value, float):
        number = Decimal(json.dumps(value + 0, allow_nan=False)).normalize()  # Adding 0 ends -0.
        return format(number, "f" if -7 < number.adjusted() < 21 else "e")
    return json.dumps(value, ensure_ascii=False)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        return {"ok": True, "implementation": IMPLEMENTATION, "ops": ["canonicalize"]}
    try:
        canonical = canonicalize(b64decode(request["document"]))
    except ValueError as error:
        return {"ok": False, "error": {"message": str(error)}}
    except Exception as crash:  # noqa: BLE001 (anything but a rejection is reported as a crash)
        return {"ok": False, "crash": repr(crash)}
    return {"ok": True, "canonical": b64encode(canonical).decode()}


for line in sys.stdin.buffer:
    message = json.loads(line)
    print(json.dumps({"id": message["id"], **answer(message)}), flush=True)
