"""A server on jsonrpcserver. Its argument is the transport; the loop for stdio is ours."""

import os
import sys

from jsonrpcserver import Result, Success, dispatch, method, serve


def add(a: int, b: int) -> Result:
    return Success(a + b)


method(add)

if sys.argv[1] == "http":
    serve("127.0.0.1", int(os.environ["PORT"]))
else:
    for line in sys.stdin:
        if response := dispatch(line):
            print(response, flush=True)
