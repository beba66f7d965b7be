"""Operates claims through pycamunda, and raises at the first surprise."""

import io
import os
import re
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from checks import expect, refused
from pycamunda import (
    BadRequest,
    NotFound,
    batch,
    condition,
    decisiondef,
    deployment,
    externaltask,
    group,
    identity,
    incident,
    message,
    migration,
    processdef,
    processinst,
    signal,
    task,
    user,
    variable,
    version,
)

URL, USER, PASSWORD = (os.environ[f"ENGINE_{name}"] for name in ("URL", "USER", "PASSWORD"))
# pycamunda asks for an external task's error details without its `auth`, so the address has the credentials too.
SIGNED_URL = URL.replace("://", f"://{quote(USER)}:{quote(PASSWORD)}@")
HERE = Path(__file__).parent
KEY, TOPIC = "pycamunda-claim", "pycamunda-pay"
CLERK, CLERKS = "pycamundaClerk", "pycamundaClerks"

cleanup = ExitStack()


def send(request):
    request.auth = (USER, PASSWORD)
    return request()


def call(kind, *arguments, variables=None, **options):
    request = kind(SIGNED_URL, *arguments, **options)
    for name, value in (variables or {}).items():
        request.add_variable(name, value)
    return send(request)


def ids(rows):
    return [row.id_ for row in rows]


def values(variables):
    return {name: typed.value for name, typed in variables.items()}


def start(business_key):
    return call(processdef.StartInstance, key=KEY, business_key=business_key, variables={"amount": 250}).id_


def waits_at(instance):
    return [child.activity_id for child in call(processinst.GetActivityInstance, instance).child_activity_instances]


def deploy(*names, **options):
    request = deployment.Create(URL, "pycamunda", source="tour", **options)
    for name in names:
        resource = io.BytesIO((HERE / name).read_bytes())
        resource.name = name
        request.add_resource(resource)
    return send(request)


def deploy_version(*names):
    """Gives the ids of the deployment and of its claim process."""
    made = deploy("claim.bpmn", *names)
    cleanup.callback(call, deployment.Delete, made.id_, cascade=True)
    [claim] = [definition for definition in made.deployed_process_definitions.values() if definition.key == KEY]
    return made.id_, claim.id_


def people():
    call(user.Create, CLERK, "Claims", "Clerk", "clerk@example.org", "a long password")
    cleanup.callback(call, user.Delete, CLERK)
    call(group.Create, CLERKS, "Clerks", "WORKFLOW")
    cleanup.callback(call, group.Delete, CLERKS)
    call(group.MemberCreate, CLERKS, CLERK)

    expect(call(user.GetProfile, CLERK), user.User(CLERK, "Claims", "Clerk", "clerk@example.org"))
    expect(ids(call(user.GetList, member_of_group=CLERKS)), [CLERK])
    expect(call(group.Get, CLERKS).name, "Clerks")
    expect(ids(call(group.GetList, member=CLERK)), [CLERKS])
    expect(call(identity.VerifyUser, CLERK, "a long password").authenticated, True)
    expect(call(identity.VerifyUser, CLERK, "another password").authenticated, False)


def definitions(deployed, definition):
    expect(deploy("claim.bpmn", "tier.dmn", enable_duplicate_filtering=True).id_, deployed)
    expect(ids(call(deployment.GetList, name="pycamunda", source="tour")), [deployed])
    expect(call(deployment.Get, deployed).source, "tour")
    resources = {resource.name: resource.id_ for resource in call(deployment.GetResources, deployed)}
    expect(sorted(resources), ["claim.bpmn", "tier.dmn"])
    expect(call(deployment.GetResource, deployed, resources["tier.dmn"], binary=True), (HERE / "tier.dmn").read_bytes())

    found = call(processdef.Get, key=KEY)
    expect((found.id_, found.name, found.resource, found.deployment_id), (definition, "Claim", "claim.bpmn", deployed))
    expect(ids(call(processdef.GetList, key=KEY, latest_version=True)), [definition])
    expect(call(processdef.Count, deployment_id=deployed), 2)
    expect(call(processdef.GetXML, definition), (HERE / "claim.bpmn").read_text())
    call(processdef.UpdateHistoryTimeToLive, 30, definition)
    call(processdef.Suspend, definition)
    found = call(processdef.Get, definition)
    expect((found.suspended, found.history_time_to_live), (True, 30))
    call(processdef.Activate, definition)

    expect(ids(call(decisiondef.GetList, deployment_id=deployed)), [call(decisiondef.Get, key="pycamunda-tier").id_])
    [result] = call(decisiondef.Evaluate, key="pycamunda-tier", variables={"amount": 250})
    expect(values(result), {"tier": "high"})


def instances(instance, definition):
    expect(call(processinst.Get, instance).definition_id, definition)
    expect(ids(call(processinst.GetList, process_definition_key=KEY, business_key="claim-1")), [instance])
    expect([(row.id_, row.instances) for row in call(processdef.GetActivityInstanceStats, definition)], [("review", 1)])
    call(processinst.Suspend, instance)
    expect(ids(call(processinst.GetList, process_definition_key=KEY, suspended=True)), [instance])
    call(processinst.Activate, instance)

    [audit] = call(condition.Evaluate, variables={"pycamundaAmount": 5000})
    expect(waits_at(audit.id_), ["audit"])
    call(processinst.Delete, audit.id_)
    with refused(NotFound):
        call(processinst.Get, audit.id_)


def variables(instance):
    call(processinst.VariablesUpdate, instance, "filed", "2031-05-06T07:08:09.123+0000", "Date")
    expect(call(processinst.VariablesGet, instance, "filed").type_, "Date")
    call(processinst.VariablesUpdate, instance, "scan", b"\x00\x01\xff", "Bytes")
    expect(call(processinst.VariablesGet, instance, "scan", binary=True), b"\x00\x01\xff")
    call(processinst.VariablesModify, instance, deletions=["filed"], variables={"urgent": True})
    call(processinst.VariablesDelete, instance, "scan")
    expect(values(call(processinst.VariablesGetList, instance)), {"amount": 250, "urgent": True})
    [amount] = call(variable.GetList, name="amount", process_instance_id_in=[instance])
    expect((amount.type_, call(variable.Get, amount.id_).value), ("Integer", 250))


def user_tasks(instance):
    [review] = call(task.GetList, process_instance_id=instance, candidate_user=CLERK)
    expect((review.name, review.priority, review.form_key, review.assignee), ("Review", 60, "review-form", None))
    review = review.id_
    expect([link.group_id for link in call(task.IdentityLinksGetList, review, "candidate")], [CLERKS])
    assert task.CountByCandidateGroup(CLERKS, 1) in call(task.GetCountByCandidateGroup)
    call(task.Claim, review, CLERK)
    expect(ids(call(task.GetList, assignee=CLERK)), [review])
    call(task.Unclaim, review)
    expect(call(task.Get, review).assignee, None)

    due = datetime(2031, 5, 6, tzinfo=UTC)
    unset = ["description", "owner", "delegation_state", "follow_up", "parent_task_id", "case_instance_id", "tenant_id"]
    call(task.Update, review, "Review again", assignee=CLERK, due=due, priority=70, **dict.fromkeys(unset))
    call(task.Delegate, review, USER)
    found = call(task.Get, review)
    expect((found.name, found.due, found.owner, found.assignee), ("Review again", due, CLERK, USER))
    call(task.Resolve, review)
    expect(call(task.Get, review).assignee, CLERK)

    comment = call(task.CommentCreate, review, "Één bon <ontbreekt>")
    expect(ids(call(task.CommentGetList, review)), [comment.id_])
    expect(call(task.CommentGet, review, comment.id_).message, "Één bon <ontbreekt>")
    call(task.LocalVariablesModify, review, variables={"draft": "yes"})
    expect(values(call(task.LocalVariablesGetList, review)), {"draft": "yes"})
    call(task.LocalVariablesDelete, review, "draft")
    returned = call(task.Complete, review, with_variables_in_return=True, variables={"approved": True})
    expect(values(returned), {"amount": 250, "urgent": True, "approved": True})


def fetch():
    request = externaltask.FetchAndLock(URL, "first", max_tasks=5, async_response_timeout=10_000)
    request.add_topic(TOPIC, lock_duration=60_000, variables=["amount"])
    [payment] = send(request)
    expect(values(payment.variables), {"amount": 250})
    return payment


def external_tasks(instance):
    payment = fetch()
    call(externaltask.ExtendLock, payment.id_, 600_000, "first")
    later = payment.lock_expiration_time
    expect(ids(call(externaltask.GetList, topic_name=TOPIC, lock_expiration_after=later)), [payment.id_])
    with refused(BadRequest):
        call(externaltask.Complete, payment.id_, "second")
    call(externaltask.Unlock, payment.id_)
    expect(call(externaltask.Count, topic_name=TOPIC, not_locked=True), 1)
    call(externaltask.SetPriority, payment.id_, 9)

    call(externaltask.HandleFailure, fetch().id_, "first", "No funds", "The account is empty", 0, 0)
    failed = call(externaltask.Get, payment.id_, request_error_details=True)
    expect((failed.priority, failed.retries, failed.error_details), (9, 0, "The account is empty"))
    [raised] = call(incident.GetList, process_instance_id=instance)
    expect((raised.incident_type, raised.configuration), (incident.IncidentType.failed_external_task, payment.id_))
    expect(call(incident.Get, raised.id_).incident_message, "No funds")
    call(externaltask.SetRetries, payment.id_, 1)
    expect(call(incident.GetList, process_instance_id=instance), ())

    call(externaltask.HandleBPMNError, fetch().id_, "first", "DECLINED")
    second = fetch()
    assert second.id_ != payment.id_
    call(externaltask.Complete, second.id_, "first", variables={"paid": True})


def events(instance):
    [result] = call(message.CorrelateSingle, "pycamunda-paid", business_key="claim-1", result_enabled=True)
    expect(result.execution.process_instance_id, instance)
    with refused(BadRequest):
        call(message.CorrelateSingle, "pycamunda-paid")
    expect(waits_at(instance), ["close"])
    call(signal.EventAll, "pycamunda-closing")
    expect(call(processinst.GetList, process_definition_key=KEY), ())


def modifications():
    request = processdef.StartInstance(URL, key=KEY)
    request.add_start_before_activity_instruction("receipt")
    instance = send(request).id_
    expect(waits_at(instance), ["receipt"])

    modification = processinst.Modify(URL, instance)
    modification.add_before_activity_instruction("review")
    modification.add_cancel_activity_instruction("receipt")
    send(modification)
    expect(waits_at(instance), ["review"])
    call(processinst.Delete, instance)


def migrations(old):
    at_once, in_batch = start("claim-2"), start("claim-3")
    _, new = deploy_version()
    plan = call(migration.Generate, old, new)
    assert ("review",) in [tuple(instruction.target_activity_ids) for instruction in plan.instructions]
    expect(send(migration.Validate.from_migration_plan(URL, plan)), ())
    send(migration.Execute.from_migration_plan(URL, plan, [at_once]))
    expect(ids(call(processinst.GetList, process_definition_id=new)), [at_once])

    begun = send(migration.Execute.from_migration_plan(URL, plan, [in_batch], async_=True))
    expect((begun.type_, begun.total_jobs), ("instance-migration", 1))
    cleanup.callback(end_batch, begun.id_)
    deadline = time.monotonic() + 30
    while call(processinst.Get, in_batch).definition_id != new:
        assert time.monotonic() < deadline, call(batch.GetStats, begun.id_)
        time.sleep(0.05)


def end_batch(id_):
    """Camunda lists a batch for some time after its work is done."""
    for running in call(batch.GetList, id_):
        with suppress(BadRequest, NotFound):
            call(batch.Delete, running.id_, cascade=True)
    expect(call(batch.Count, id_), 0)


def tour():
    assert re.match(r"7\.\d+\.\d+", call(version.Get))
    people()
    deployed, definition = deploy_version("tier.dmn")
    definitions(deployed, definition)
    instance = start("claim-1")
    instances(instance, definition)
    variables(instance)
    user_tasks(instance)
    external_tasks(instance)
    events(instance)
    modifications()
    migrations(definition)


with cleanup:
    tour()
