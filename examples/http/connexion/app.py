"""A notes API, after Connexion's quickstart. openapi.yaml routes and validates the requests."""

import itertools
from typing import Any

from connexion import AsyncApp, NoContent
from connexion.exceptions import ProblemException

Note = dict[str, Any]

TOKENS = {"ada-test-token-0123456789": {"sub": "ada"}, "ben-test-token-0123456789": {"sub": "ben"}}
notes: dict[int, Note] = {
    1: {"id": 1, "owner": "ada", "title": "first"},
    2: {"id": 2, "owner": "ben", "title": "second"},
    3: {"id": 3, "owner": "ada", "title": "third"},
}
note_ids = itertools.count(4)


async def token_info(token: str) -> dict[str, str] | None:
    return TOKENS.get(token)


async def list_notes(user: str, limit: int) -> list[Note]:
    return [note for note in notes.values() if note["owner"] == user][:limit]


async def create_note(user: str, body: Note) -> tuple[Note, int]:
    if any(note["owner"] == user and note["title"] == body["title"] for note in notes.values()):
        raise ProblemException(status=409, title="Conflict", detail="That title is taken")
    note = {"id": next(note_ids), "owner": user, **body}
    notes[note["id"]] = note
    return note, 201


async def read_note(user: str, note_id: int) -> Note:
    if note_id not in notes or notes[note_id]["owner"] != user:
        raise ProblemException(status=404, title="Not Found", detail=f"No note {note_id}")
    return notes[note_id]


async def delete_note(user: str, note_id: int) -> tuple[object, int]:
    await read_note(user, note_id)
    del notes[note_id]
    return NoContent, 204


app = AsyncApp(__name__)
app.add_api("openapi.yaml")
