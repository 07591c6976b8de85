"""A server on json-rpc. Its argument is the transport: Werkzeug as in the README, or our loop."""

import os
import sys

from jsonrpc import JSONRPCResponseManager, dispatcher
from werkzeug.serving import run_simple
from werkzeug.wrappers import Request, Response

dispatcher["add"] = lambda a, b: a + b


def application(request: Request) -> Response:
    response = JSONRPCResponseManager.handle(request.data, dispatcher)
    if response is None:
        return Response(status=204)
    return Response(response.json, mimetype="application/json")


if sys.argv[1] == "http":
    run_simple("127.0.0.1", int(os.environ["PORT"]), Request.application(application))
else:
    for line in sys.stdin:
        if response := JSONRPCResponseManager.handle(line, dispatcher):
            print(response.json, flush=True)
