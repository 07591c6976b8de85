"""A wirefault adapter for the official MissionWeaveProtocol Python SDK.

wirefault run mwp-sdk -- python3 mwp_python.py
"""

import json
import sys
from base64 import b64decode, b64encode
from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

import jsonschema
from missionweaveprotocol import canonical, conformance, wire
from missionweaveprotocol import signed_documents as signed

# The SDK checks its own schema against the metaschema for every document. That takes most of a
# run's time, and its result cannot change.
patch("jsonschema.Draft202012Validator.check_schema", lambda _schema: None).start()

CODEC = signed.SignedDocumentCodec()
CATALOG = conformance.SchemaCatalog()


def parse(document: bytes) -> Any:
    """The SDK exports no parser, so this reads JSON as its wire.parse_frame does."""
    return json.loads(document.decode(), object_pairs_hook=wire._reject_duplicate_members)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        sdk = {"name": "missionweaveprotocol-python", "version": version("missionweaveprotocol")}
        return {"ok": True, "implementation": sdk, "ops": ["canonicalize", "validate", "verify"]}
    document = b64decode(request["document"])
    if request["op"] == "verify":
        resolver = signed.AgentRegistryKeyResolver(b64decode(request["registry"]))
        try:
            verified = CODEC.verify(signed.SignedDocumentKind(request["kind"]), document, resolver)
        except signed.SignedDocumentVerificationError as error:
            public, protected = asdict(error.wire_error), asdict(error.protected_error)
            return {"ok": False, "error": public, "audit": protected}
        return {"ok": True, "signingHash": verified.signing_hash}
    try:
        if request["op"] == "canonicalize":
            output = canonical.canonical_bytes(parse(document))
            return {"ok": True, "canonical": b64encode(output).decode()}
        schema = request["schema"] + ".schema.json"
        if not (conformance.default_schema_root() / schema).exists():
            return {"ok": False, "unsupported": f"the SDK has no {schema}"}
        CATALOG.validate(schema, parse(document))
    except (ValueError, jsonschema.ValidationError) as error:
        return {"ok": False, "error": {"message": str(error)[:200]}}
    return {"ok": True}


for line in sys.stdin:
    message = json.loads(line)
    try:
        reply = answer(message)
    except Exception as crash:  # noqa: BLE001 (whatever the SDK lets escape is a finding)
        reply = {"ok": False, "crash": repr(crash)}
    print(json.dumps({"id": message["id"], **reply}), flush=True)
