"""What the proposer and the executor share: HTTP, the calls to Paraf, and the refund as a document."""

import json
import os
import sys
import time
from contextlib import closing
from decimal import Decimal
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

Json = dict[str, Any]

WAIT_SECONDS = 30
OUTAGE_SECONDS = 600


class Failure(Exception):
    """A call did not give what was asked for."""


class NoReply(Failure):
    """The other side may have acted."""


class NotSent(NoReply):
    """There was no connection, so the other side cannot have acted."""


def http(url: str, body: Json | None = None, headers: dict[str, str] | None = None) -> tuple[int, Json]:
    """Gets, or posts a body, exactly once. A reply that is no JSON object counts as an empty one."""
    parts = urlsplit(url)
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    with closing(kind(parts.netloc, timeout=2 * WAIT_SECONDS)) as connection:
        try:
            connection.connect()
        except OSError as error:
            raise NotSent(f"no connection to {parts.netloc}: {error}") from error
        try:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            path = parts._replace(scheme="", netloc="").geturl()
            connection.request(method, path, content, {"Content-Type": "application/json", **(headers or {})})
            response = connection.getresponse()
            text = response.read()
        except (OSError, HTTPException) as error:
            raise NoReply(f"no reply from {parts.netloc}: {error}") from error
    try:
        reply = json.loads(text, parse_float=Decimal)
    except ValueError:
        reply = None
    return response.status, reply if isinstance(reply, dict) else {}


def paraf(path: str, body: Json | None = None) -> Json:
    """Rides out a server that is away. All tries have one key, so a lost reply repeats nothing."""
    url = f"{os.environ['PARAF_URL']}/api/v1{path}"
    headers = {"Authorization": f"Bearer {os.environ['PARAF_TOKEN']}", "Idempotency-Key": os.urandom(16).hex()}
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            status, reply = http(url, body, headers)
            if status < 300 and reply:
                return reply
            if 300 <= status < 500:
                raise Failure(f"{reply.get('code', status)}: {reply.get('detail', 'check PARAF_URL')}")
            raise NoReply(f"no usable reply from Paraf (status {status})")
        except NoReply as error:
            if time.monotonic() > deadline:
                raise
            print(f"Trying again: {error}", file=sys.stderr)
            time.sleep(1)


def read_order(order_id: str) -> Json:
    status, order = http(f"{os.environ['ORDERS_URL']}/{quote(order_id, safe='')}")
    if status != 200 or not order:
        raise Failure(f"cannot read the order {order_id} (status {status})")
    return order


def refund_document(order: Json, amount: Decimal) -> Json:
    """Both sides build it from the order, so it differs as soon as the order does. Money travels as text."""
    return {
        "order": order["id"],
        "orderVersion": order["version"],
        "entity": order["entity"],
        "currency": order["currency"],
        "amount": f"{amount:.2f}",
        "refunded": f"{Decimal(order['refunded']) + amount:.2f}",
    }
