"""Puts ids that exist into most generated requests, so that they get past the first look-up."""

import os
import random
import zlib

import requests
import schemathesis

CALLER = "supervisor"
WAITS = ("wait", "waitSeconds")


def listed(path, field="id"):
    headers = {"Authorization": f"Bearer {os.environ['PARAF_TOKEN']}"}
    reply = requests.get(os.environ["PARAF_API"] + path, headers=headers, timeout=60)
    reply.raise_for_status()
    return sorted({item[field] for item in reply.json()["items"]})


KINDS = "cases definitions delegations inbox incident-groups instances jobs requests tasks users versions"
IDS = {kind: listed(f"/{kind}") for kind in KINDS.split()}
IDS["users"].remove(CALLER)
ANY_ID = IDS["requests"] + IDS["tasks"] + IDS["instances"]
APPROVALS = listed("/definitions?family=approval", "key")
FIELDS = {
    **dict.fromkeys(("to", "owner", "assignee", "substitute", "createdBy", "requester"), IDS["users"]),
    **dict.fromkeys(("source", "target"), IDS["definitions"]),
    "definition": APPROVALS,
    "process": listed("/definitions?family=process", "key"),
    "decision": listed("/definitions?family=decision", "key"),
    "instance": IDS["instances"],
    "case": IDS["cases"],
    "type": ["INVOICE_MISMATCH"],
    "revision": [1, 2],
}


@schemathesis.hook
def before_call(context, case, kwargs):
    chance = random.Random(zlib.crc32(ascii((case.operation.label, case.path_parameters, case.body)).encode()))

    def mostly():
        return chance.random() < 0.85

    if "id" in (case.path_parameters or {}) and mostly():
        case.path_parameters["id"] = chance.choice(IDS.get(case.path.split("/")[1]) or ANY_ID)
    for name in ("Paraf-On-Behalf-Of", "Idempotency-Key"):
        if name in (case.headers or {}) and mostly():
            del case.headers[name]
    for fields in (case.query, case.body):
        for name in fields if isinstance(fields, dict) else ():
            if name in WAITS:
                fields[name] = 0
            elif FIELDS.get(name) and fields is case.body and mostly():
                fields[name] = chance.choice(FIELDS[name])


@schemathesis.hook
def after_call(context, case, response):
    if response.status_code < 300:
        with open("succeeded.txt", "a") as log:
            print(case.operation.label, file=log)
