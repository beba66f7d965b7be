"""A worker as docs/execution.md describes it. Usage: worker.py ADDRESS NUMBER [DEFINITION...]

Without definitions it fetches nothing, and begins the requests that it is tipped off about.
"""

import json
import os
import sys
from http.client import HTTPConnection, HTTPException
from typing import Any

Json = dict[str, Any]

ADDRESS, NUMBER, *DEFINITIONS = sys.argv[1:]
connection = HTTPConnection(ADDRESS)


def post(path: str, body: Json, key: str = "") -> tuple[int, Json] | None:
    """Gives None where no reply comes. It raises once nobody listens, so that no worker outlives its test."""
    headers = {"Worker": NUMBER} | ({"Idempotency-Key": key} if key else {})
    if connection.sock is None:
        connection.connect()
    try:
        connection.request("POST", path, json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        return reply.status, json.load(reply)
    except (OSError, HTTPException):
        connection.close()
        return None


def insist(path: str, body: Json, key: str = "") -> tuple[int, Json]:
    while True:
        reply = post(path, body, key)
        if reply and reply[0] != 503:
            return reply


def pay(request: Json, permit: Json, document: Json) -> str:
    """Calls the bank once at most, and gives the outcome to report."""
    attempt, operation = permit["attempt"], permit["operationId"]
    if permit["repeated"] and insist(f"/api/v1/attempts/{attempt}/extend", {})[0] != 200:
        return "no-effect"
    order = {"documentId": request["documentId"], "operationId": operation, "attempt": attempt, "document": document}
    reply = post("/bank", {"type": "execute"} | order, operation)
    return {200: "done", 409: "no-effect", 429: "no-effect", 422: "refused"}.get(reply[0] if reply else 0, "unknown")


def work_on(request: Json) -> None:
    document = insist("/erp", {"type": "source", "documentId": request["documentId"]})[1]["document"]
    status, permit = insist(f"/api/v1/requests/{request['id']}/begin", {"document": document}, os.urandom(16).hex())
    if status != 200:
        return
    outcome = pay(request, permit, document)
    status, reply = insist(f"/api/v1/attempts/{permit['attempt']}/report", {"outcome": outcome})
    overtaken = outcome != "done" and reply.get("code") in ("STALE_ATTEMPT", "ILLEGAL_TRANSITION")
    assert status == 200 or overtaken, reply


while True:
    fetch = {"definitions": DEFINITIONS, "waitSeconds": 1}
    for item in insist("/api/v1/executions/fetch" if DEFINITIONS else "/tips", fetch)[1]["items"]:
        work_on(item)
