// Takes a shipment through camunda-external-task-client-js, and throws at the first surprise.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { BasicAuthInterceptor, Client, File, Variables } from "camunda-external-task-client-js";

const { ENGINE_URL: baseUrl, ENGINE_USER: username, ENGINE_PASSWORD: password } = process.env;
const MODEL = new URL("../shipment.bpmn", import.meta.url);
const LOCK = 60_000;
const PLAIN = {
  note: 'Één "doos" <&>',
  pieces: 3,
  serial: 2 ** 40,
  weight: 1.5,
  fragile: true,
  remark: null,
  due: new Date("2031-05-06T07:08:09.123Z"),
  address: { city: "Zürich", lines: [1, 2] },
};
const PARCEL = {
  type: "object",
  value: '{"width":20}',
  valueInfo: { objectTypeName: "java.util.HashMap", serializationDataFormat: "application/json" },
};

/** For what the client has no method for. */
async function api(method, path, body) {
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  if (typeof body === "string") headers["content-type"] = "application/json";
  const reply = await fetch(baseUrl + path, { method, headers, body });
  const text = await reply.text();
  assert.ok(reply.ok, `${method} ${path}: ${reply.status} ${text}`);
  return text && JSON.parse(text);
}

function client(workerId) {
  const interceptors = new BasicAuthInterceptor({ username, password });
  // Camunda does not wake a long poll when a task is unlocked, so the polls are short.
  const polling = { autoPoll: false, interval: 1, asyncResponseTimeout: 2_000, lockDuration: LOCK };
  return new Client({ baseUrl, workerId, interceptors, ...polling });
}

/** Subscribes to the topics, and gives a function that waits for the next task and checks its activity. */
function subscribe(worker, optionsByActivity) {
  for (const [activity, options] of Object.entries(optionsByActivity)) {
    worker.subscribe(`javascript-${activity}`, options, ({ task }) => worker.emit("task", task));
  }
  worker.on("poll:error", error => worker.emit("error", error));
  const tasks = on(worker, "task", { signal: AbortSignal.timeout(60_000) });
  return async activity => {
    const [task] = (await tasks.next()).value;
    assert.equal(task.activityId, activity);
    return task;
  };
}

async function pack(task, { taskService }) {
  assert.deepEqual(
    [task.workerId, task.businessKey, task.priority, task.retries, task.processDefinitionVersionTag],
    ["first", "order-1", 7, null, "1.0"],
  );
  assert.deepEqual(task.extensionProperties, { station: "north" });
  assert.deepEqual(task.variables.getAll(), { count: 2, boxes: 4 });

  await taskService.extendLock(task, 10 * LOCK);
  const { lockExpirationTime } = await api("GET", `/external-task/${task.id}`);
  assert.ok(new Date(lockExpirationTime) - new Date(task.lockExpirationTime) >= 9 * LOCK);

  const label = await new File({ localPath: fileURLToPath(MODEL), mimetype: "text/plain", encoding: "UTF-8" }).load();
  const variables = new Variables().setAll({ ...PLAIN, label }).setTyped("parcel", PARCEL);
  await taskService.complete(task, variables.setTransient("scratch", 1), new Variables().set("packer", "robot"));
  await assert.rejects(taskService.complete(task), { httpStatusCode: 404 });
}

async function checkWhatWasPacked({ variables }) {
  const { label, parcel, ...plain } = variables.getAll();
  assert.deepEqual(plain, { ...PLAIN, count: 2, packedBy: "robot" });
  assert.deepEqual(
    ["pieces", "serial", "weight", "remark"].map(name => variables.getTyped(name).type),
    ["integer", "long", "double", "null"],
  );
  assert.deepEqual([parcel, variables.getTyped("parcel").valueInfo], [PARCEL.value, PARCEL.valueInfo]);
  assert.deepEqual([label.filename, label.encoding], ["shipment.bpmn", "UTF-8"]);
  assert.deepEqual((await label.load()).content, await readFile(MODEL));
}

async function ship() {
  const [worker, rival] = [client("first"), client("second").taskService];
  const { taskService } = worker;
  const next = subscribe(worker, {
    pack: { includeExtensionProperties: true, businessKey: "order-1", processVariables: { count: 2 } },
    ship: { processDefinitionKey: "javascript-shipment", withoutTenantId: true },
    refund: { variables: ["reason", "refund"], processDefinitionVersionTag: "1.0" },
  });
  const polling = once(worker, "poll:start");
  worker.start();
  await polling;
  const start = JSON.stringify({ businessKey: "order-1", variables: { count: { value: 2 } } });
  const instance = await api("POST", "/process-definition/key/javascript-shipment/start", start);

  await pack(await next("pack"), worker);

  const shipping = await next("ship");
  await checkWhatWasPacked(shipping);
  await assert.rejects(rival.complete(shipping), { httpStatusCode: 400 });
  await assert.rejects(rival.lock(shipping, LOCK), { httpStatusCode: 400 });
  const failure = { errorMessage: "No van", errorDetails: "All vans are out", retries: 2 };
  await taskService.handleFailure(shipping, { ...failure, retryTimeout: 0 });

  const retried = await next("ship");
  const { id, errorMessage, errorDetails, retries } = retried;
  assert.deepEqual({ id, errorMessage, errorDetails, retries }, { id: shipping.id, ...failure });
  await taskService.handleBpmnError(retried, "DAMAGED", "Dropped", new Variables().set("refund", 12.5));

  const refund = await next("refund");
  assert.deepEqual(refund.variables.getAll(), { reason: "Dropped", refund: 12.5 });
  await taskService.lock(refund, LOCK);
  await taskService.unlock(refund);
  assert.equal((await next("refund")).id, refund.id);
  await taskService.complete(refund);
  worker.stop();
  assert.equal((await api("GET", `/history/process-instance/${instance.id}`)).state, "COMPLETED");
}

const form = new FormData();
form.set("model", new Blob([(await readFile(MODEL, "utf8")).replaceAll("CLIENT", "javascript")]), "shipment.bpmn");
const deployment = await api("POST", "/deployment/create", form);
try {
  await ship();
} finally {
  await api("DELETE", `/deployment/${deployment.id}?cascade=true&skipIoMappings=true`);
}
// Stopping the client leaves its last long poll open.
process.exit(0);
