"""Takes a shipment and a reminder through camunda-external-task-client-python3, and raises at the first surprise."""

import base64
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from camunda.client.engine_client import EngineClient
from camunda.external_task.external_task_worker import ExternalTaskWorker
from camunda.process_definition.process_definition_client import ProcessDefinitionClient
from checks import expect, refused

URL, USER, PASSWORD = (os.environ[f"ENGINE_{name}"] for name in ("URL", "USER", "PASSWORD"))
CONFIG = {"auth_basic": {"username": USER, "password": PASSWORD}}
HERE = Path(__file__).parent
LABEL = base64.encodebytes(b"\x00\x01\xff").decode()
UNTYPED = {
    "note": 'Één "doos" <&>',
    "pieces": 3,
    "serial": 2**40,
    "weight": 1.5,
    "fragile": True,
    "remark": None,
    "marks": ["up", "dry"],
    "size": {"width": 20},
}
TYPED = {
    "due": {"type": "Date", "value": "2031-05-06T07:08:09.123+0000"},
    "address": {"type": "Json", "value": '{"city":"Zürich"}'},
    "parcel": {
        "type": "Object",
        "value": '{"width":20}',
        "valueInfo": {"objectTypeName": "java.util.HashMap", "serializationDataFormat": "application/json"},
    },
    "label": {"type": "File", "value": LABEL.strip(), "valueInfo": {"filename": "label.bin", "mimeType": "image/png"}},
}

engine = EngineClient(URL, CONFIG)


def api(method, path, *statuses, **options):
    """For what the client has no method for."""
    reply = requests.request(method, URL + path, auth=(USER, PASSWORD), timeout=30, **options)
    assert reply.status_code in statuses, f"{method} {path}: {reply.status_code} {reply.text}"
    return reply.json() if reply.content else None


def work(activity, handler, deserialize=True, **filters):
    """One round of `subscribe`, which itself never returns and swallows errors."""
    worker = ExternalTaskWorker("first", URL, CONFIG | {"deserializeValues": deserialize})
    worker.fetch_and_execute(f"python-{activity}", handler, **filters)


def pack(task):
    expect((task.get_worker_id(), task.get_business_key(), task.get_tenant_id()), ("first", "order-1", None))
    expect(task.get_extension_properties(), {"station": "north"})
    expect(task.get_variables(), {"count": 2, "boxes": 4})
    return task.complete(UNTYPED | TYPED, {"packer": "robot"})


def fail_to_ship(task):
    expect({name: task.get_variable(name) for name in UNTYPED}, UNTYPED)
    expect(task.get_variable("due"), TYPED["due"]["value"])
    expect(task.get_variable("parcel"), {"width": 20})
    expect(task.get_variable("label", with_meta=True)["valueInfo"]["filename"], "label.bin")
    expect(task.get_variable("packedBy"), "robot")
    return task.failure("No van", "All vans are out", max_retries=1, retry_timeout=0)


def drop(task):
    expect(json.loads(task.get_variable("address")), {"city": "Zürich"})
    expect(task.get_variable("parcel", with_meta=True), TYPED["parcel"])
    return task.bpmn_error("DAMAGED", "Dropped", {"refund": 12.5})


def refund(task):
    expect(task.get_variables(), {"reason": "Dropped", "refund": 12.5})
    return task.complete()


def ship():
    with ThreadPoolExecutor() as pool:
        polling = pool.submit(work, "pack", pack, process_variables={"count": 2})
        definitions = ProcessDefinitionClient(URL, CONFIG)
        instance = definitions.start_process_by_version("python-shipment", "1.", {"count": 2}, business_key="order-1")
        polling.result()
    instance = instance["id"]

    expect([found["id"] for found in engine.get_process_instance("python-shipment", ["packedBy_eq_robot"])], [instance])
    expect(engine.get_process_instance("python-shipment", ["packedBy_eq_nobody"]), [])
    label = engine.get_process_instance_variable(instance, "label", with_meta=True)
    expect((label["type"], label["value"], label["valueInfo"]["mimeType"]), ("File", LABEL, "image/png"))

    # The client counts the retries down from what the server reports, so the second failure is the last.
    work("ship", fail_to_ship)
    work("ship", fail_to_ship)
    [incident] = api("GET", f"/incident?processInstanceId={instance}", 200)
    expect(incident["incidentMessage"], "No van")
    api("PUT", f"/external-task/{incident['configuration']}/retries", 204, json={"retries": 1})

    work("ship", drop, deserialize=False)
    work("refund", refund, variables=["reason", "refund"])
    expect(api("GET", f"/history/process-instance/{instance}", 200)["state"], "COMPLETED")


def remind():
    instance = engine.start_process("python-reminder", {}, business_key="order-2")["id"]
    [result] = engine.correlate_message("python-paid", business_key="order-2", process_variables={"amount": 5})
    expect((result["resultType"], result["execution"]["processInstanceId"]), ("Execution", instance))
    with refused(Exception, "received 400"):
        engine.correlate_message("python-paid", process_instance_id=instance)

    [timer] = engine.get_jobs(0, 10, process_instance_id=instance)
    expect(engine.get_jobs(0, 10, process_instance_id=instance, with_failure=True), [])
    # Running the job makes it fail, which Camunda reports as 404 and Paraf as 500.
    api("POST", f"/job/{timer['id']}/execute", 404, 500)
    assert engine.set_job_retry(timer["id"], 5)
    [failed] = engine.get_jobs(0, 10, process_instance_id=instance, with_failure=True, task_name="remind")
    expect((failed["id"], failed["retries"]), (timer["id"], 5))


models = {
    "shipment.bpmn": (HERE.parent / "shipment.bpmn").read_text().replace("CLIENT", "python"),
    "reminder.bpmn": (HERE / "reminder.bpmn").read_text(),
}
deployment = api("POST", "/deployment/create", 200, files=models)
try:
    ship()
    remind()
finally:
    api("DELETE", f"/deployment/{deployment['id']}?cascade=true&skipIoMappings=true", 204)
