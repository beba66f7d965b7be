#!/usr/bin/env python3
"""Proposes a refund, and waits for what becomes of it."""

import re
import sys
from decimal import Decimal

from common import WAIT_SECONDS, Failure, paraf, read_order, refund_document

EXIT_STATUS = {
    "executed": 0,
    "rejected": 10,
    "changes_requested": 10,
    "expired": 11,
    "cancelled": 12,
    "superseded": 12,
    "unknown": 13,
    "approved": 14,  # And blocked, or the wait would not have ended.
}


def propose(refund_id: str, order_id: str, amount: str, reason: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,2})?", amount):
        raise Failure("write the amount in whole cents, as in 19.90")
    order = read_order(order_id)
    document = refund_document(order, Decimal(amount))
    if Decimal(document["refunded"]) > Decimal(order["paid"]):
        raise Failure(f"the refunds would exceed the {order['paid']} {order['currency']} that was paid")
    proposal = {
        "current": {"refunded": order["refunded"]},
        "reason": reason,
        "sources": [f"Order {order['id']}, version {order['version']}: {order['paid']} {order['currency']} paid"],
        "consequences": [f"{document['amount']} {order['currency']} goes back to the customer's card for good."],
    }
    submission = {"definition": "REFUND", "documentId": refund_id, "document": document, "proposal": proposal}
    request = paraf("/requests", submission)
    print(f"Waiting for request {request['id']}", file=sys.stderr)
    while not request.get("reached"):
        request = paraf(f"/requests/{request['id']}/outcome?until=finished&waitSeconds={WAIT_SECONDS}")
    print(request["blocked"]["code"] if request["blocked"] else request["state"])
    return EXIT_STATUS[request["state"]]


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit("usage: propose.py REFUND_ID ORDER_ID AMOUNT REASON")
    try:
        sys.exit(propose(*sys.argv[1:]))
    except Failure as failure:
        sys.exit(f"error: {failure}")
