#!/usr/bin/env python3
"""Pays approved refunds, each at most once. Any number of copies may run."""

import os
import sys
from decimal import Decimal

from common import WAIT_SECONDS, Failure, Json, NoReply, NotSent, http, paraf, read_order, refund_document

# The statuses by which the payment service promises that it has not paid. Check them against yours.
BUSY = {429}
REFUSED = {400, 401, 402, 403, 404, 412, 422}


def pay(url: str, document: Json, operation_id: str) -> Json:
    """Gives the report. Whatever is not certain is unknown."""
    payment = {field: document[field] for field in ("order", "orderVersion", "amount", "currency")}
    try:
        status, reply = http(url, payment, {"Idempotency-Key": operation_id})
    except NotSent as error:
        return {"outcome": "no-effect", "reason": str(error)}
    except NoReply as error:
        return {"outcome": "unknown", "reason": str(error)}
    if status in (200, 201) and reply.get("status") == "succeeded":
        return {"outcome": "done", "result": {"payment": str(reply.get("id"))}}
    outcome = "no-effect" if status in BUSY else "refused" if status in REFUSED else "unknown"
    return {"outcome": outcome, "reason": f"The payment service replied with status {status}."}


def execute(request: Json, payments_url: str) -> None:
    # The request's amount is always text, as in "19.99 EUR". The document's may be a JSON number.
    amount = Decimal(request["amount"].split()[0])
    # Presenting the approved document again would check nothing.
    document = refund_document(read_order(request["document"]["order"]), amount)
    permit = paraf(f"/requests/{request['id']}/begin", {"document": document})
    if permit["repeated"]:
        # The first reply was lost. This fails if the lease has run out since.
        paraf(f"/attempts/{permit['attempt']}/extend", {})
    report = pay(payments_url, document, permit["operationId"])
    print(f"{request['documentId']}: attempt {permit['attempt']} is {report['outcome']}", file=sys.stderr)
    paraf(f"/attempts/{permit['attempt']}/report", report)


def work(payments_url: str) -> None:
    while True:
        offers = paraf("/executions/fetch", {"definitions": ["REFUND"], "waitSeconds": WAIT_SECONDS})
        for request in offers["items"]:
            try:
                execute(request, payments_url)
            except Failure as failure:
                print(f"{request['documentId']}: {failure}", file=sys.stderr)


if __name__ == "__main__":
    try:
        work(os.environ["PAYMENTS_URL"])
    except Failure as failure:
        sys.exit(f"error: {failure}")
