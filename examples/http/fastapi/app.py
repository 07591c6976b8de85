# mypy: allow-subclassing-any, allow-untyped-decorators
"""A notes API, after FastAPI's tutorial on OAuth2 with passwords and JWTs."""

import itertools
import json
import socket
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from pydantic import BaseModel, Field
from slowapi import Limiter, _rate_limit_exceeded_handler
from slowapi.errors import RateLimitExceeded
from slowapi.util import get_remote_address

SECRET_KEY = "planted-jwt-key-09d25e094faa6ca2556c818166b7a956"


class NewUser(BaseModel):
    username: str = Field(min_length=1, max_length=100)
    password: str = Field(min_length=12)


class NewNote(BaseModel):
    title: str = Field(min_length=1, max_length=100)
    stars: int = Field(default=0, ge=0, le=5)


class Note(NewNote):
    id: int
    owner: str


# Far cheaper than the default, which would take most of a run's time.
hasher = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)])
DUMMY_HASH = hasher.hash("no user has this password")
password_hashes = {name: hasher.hash(f"{name}-test-password") for name in ("ada", "ben")}
notes = {
    1: Note(id=1, owner="ada", title="first"),
    2: Note(id=2, owner="ben", title="second"),
    3: Note(id=3, owner="ada", title="third"),
}
note_ids = itertools.count(4)

app = FastAPI()
app.state.limiter = limiter = Limiter(key_func=get_remote_address)
app.add_exception_handler(RateLimitExceeded, _rate_limit_exceeded_handler)
oauth2_scheme = OAuth2PasswordBearer(tokenUrl="token")


def create_token(username: str) -> str:
    claims = {"sub": username, "exp": datetime.now(UTC) + timedelta(minutes=30)}
    token: str = jwt.encode(claims, SECRET_KEY, algorithm="HS256")
    return token


def unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})


async def current_user(token: Annotated[str, Depends(oauth2_scheme)]) -> str:
    try:
        username: str = jwt.decode(token, SECRET_KEY, algorithms=["HS256"])["sub"]
    except jwt.InvalidTokenError:
        raise unauthorized("Could not validate credentials") from None
    return username


User = Annotated[str, Depends(current_user)]


@app.post("/users", status_code=201)
async def sign_up(user: NewUser) -> dict[str, str]:
    if user.username in password_hashes:
        raise HTTPException(409, "Username already registered")
    password_hashes[user.username] = hasher.hash(user.password)
    return {"username": user.username}


@app.post("/token")
async def log_in(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> dict[str, str]:
    matches = hasher.verify(form.password, password_hashes.get(form.username, DUMMY_HASH))
    if not matches or form.username not in password_hashes:
        raise unauthorized("Incorrect username or password")
    return {"access_token": create_token(form.username), "token_type": "bearer"}


@app.get("/notes")
async def list_notes(user: User) -> list[Note]:
    return [note for note in notes.values() if note.owner == user]


@app.post("/notes", status_code=201)
async def create_note(new: NewNote, user: User) -> Note:
    note = Note(id=next(note_ids), owner=user, **new.model_dump())
    notes[note.id] = note
    return note


@app.get("/notes/{note_id}")
async def read_note(note_id: int, user: User) -> Note:
    if note_id not in notes or notes[note_id].owner != user:
        raise HTTPException(404, "Note not found")
    return notes[note_id]


@app.delete("/notes/{note_id}", status_code=204)
async def delete_note(note: Annotated[Note, Depends(read_note)]) -> None:
    del notes[note.id]


@app.get("/count")
@limiter.limit("5 per 2 seconds")
async def count_notes(request: Request, user: User) -> dict[str, int]:
    return {"count": len(await list_notes(user))}


if __name__ == "__main__":
    # Tokens expire, so the ready line hands over fresh ones.
    listener = socket.create_server(("127.0.0.1", 0))
    ready = {
        "url": f"http://127.0.0.1:{listener.getsockname()[1]}",
        "users": {name: {"bearer": create_token(name)} for name in password_hashes},
    }
    print(json.dumps(ready), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
