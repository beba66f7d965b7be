import type { Locator } from "@playwright/test";
import { act, chooseFile, choosePerson, MARKUP, region } from "./dialogs";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

const idOf = async (document: string) => (await api("operator", "GET", `/requests?documentId=${document}`)).items[0].id;
const read = (id: string) => api("operator", "GET", `/requests/${id}`);
const outcome = (label: string) => (dialog: Locator) => dialog.getByRole("radio", { name: label }).check();
const vouch = (dialog: Locator) => dialog.getByRole("checkbox").check();

function deploy(name: string, text: string) {
  const form = new FormData();
  form.append("file", new Blob([text]), name);
  return api("admin", "POST", "/deployments", form);
}

test("an operator executes an order by hand, after a refusal", async ({ page, visit }) => {
  const id = await idOf("PO-1004");
  expect(await api("buyer", "GET", `/requests/${id}/remedies`)).toMatchObject({
    refusal: expect.stringContaining("operator"),
    executeByHand: false,
  });
  await expect(api("it-buyer", "GET", `/requests/${id}/remedies`)).rejects.toThrow("NOT_FOUND");
  await visit("operator", "/operations/execute");
  await expect(page.getByRole("row", { name: "PO-1004" })).toContainText("640.00");
  await page.getByRole("row", { name: "PO-1004" }).getByRole("link", { name: "Execute by hand" }).click();
  await act(page, "Execute by hand", { reason: "The ERP is down." }, async dialog => {
    await vouch(dialog);
    await inspect(page, "operations-begin");
  });
  await page.getByRole("button", { name: "I need more time" }).click();
  await expect(page.getByText("You have more time.")).toBeVisible();
  await act(page, "Report a problem", { reason: MARKUP }, outcome("The business system refused it"));
  await act(page, "Retry", { reason: "The vendor is unblocked." });
  await act(page, "Execute by hand", { reason: "Once more." }, vouch);
  await expect(region(page, "Execution")).toContainText(MARKUP);
  await inspect(page, "operations-request");
  await act(page, "Report as done");
  await expect(region(page, "Execution")).toContainText("It has been executed.");
  expect(await read(id)).toMatchObject({ state: "executed", execution: { attempts: 2 } });
});

test("an unknown outcome is reconciled by two operators", async ({ page, visit }) => {
  await visit("operator", "/operations");
  await expect(page.getByRole("row", { name: "RF-1003" })).toContainText("Outcome unknown");
  await inspect(page, "operations-queue");
  await page.getByRole("link", { name: "Reconcile" }).click();
  await expect(region(page, "Execution")).toContainText("The payment service did not reply.");
  await act(page, "Reconcile", { reason: "It is not on the statement." }, outcome("It did not happen"));
  await expect(page.getByText("another operator must confirm it")).toBeVisible();
  await visit("second-operator", "/operations/corrections");
  await page.getByRole("link", { name: "RF-1003" }).click();
  await expect(region(page, "Waiting for a second operator")).toContainText("It is not on the statement.");
  await inspect(page, "operations-correction");
  await act(page, "Confirm");
  await expect(region(page, "Execution")).toContainText("It is approved");
});

test("corrections: decline, reopen, reassign and evidence", async ({ page, visit }) => {
  const [rejected, blocked] = [await idOf("PO-1007"), await idOf("PO-1009")];
  await visit("second-operator", `/operations/requests/${rejected}`);
  await act(page, "Decline");
  await act(page, "Reopen a step", { reason: "With the right reason." });
  await expect(page.getByRole("button", { name: "Withdraw the proposal" })).toBeVisible();
  expect((await read(rejected)).correction).toMatchObject({ by: "second-operator", reopen: "SUPERVISOR" });
  await visit("operator", `/operations/requests/${blocked}`);
  await act(page, "Reassign", { reason: "The owner has left." }, choosePerson(/^To/, "finance-director"));
  await act(page, "Attach evidence", { reason: "It came late." }, chooseFile("notice.html", "abc"));
  expect((await read(blocked)).blocked).toBeNull();
  expect(JSON.stringify(await api("operator", "GET", `/requests/${blocked}/files`))).toContain("ba7816bf8f01cfea");
});

test("a service step is retried and failed, and its request moves to a new version", async ({ page, visit }) => {
  const definition = (reviewer: string) => `
code: SCREENING
submitters: role('requester')
document: { type: vendor }
nodes:
  - { key: SCREEN, type: service, topic: screen, executors: role('order-executor'), timeout: PT1H, transitions: [{ event: TIMEOUT, to: REVIEW }] }
  - { key: REVIEW, candidateRule: user('${reviewer}') }`;
  await deploy("screening.yaml", definition("it-lead"));
  const { id, steps } = await api("buyer", "POST", "/requests", {
    definition: "SCREENING",
    documentId: "V-1",
    document: {},
  });
  await deploy("screening.yaml", definition("finance-director"));
  await visit("operator", `/operations/requests/${id}`);
  await act(page, "Retry the service step", { reason: "It was down." });
  const { task } = (await read(id)).steps.at(-1);
  expect(task).not.toBe(steps[0].task);
  await act(page, "Fail the service step", { reason: "It stays down." }, dialog =>
    expect(dialog.getByLabel("Step")).toHaveValue(task),
  );
  await act(page, "Move to the current version", { reason: "A new reviewer." });
  expect(await read(id)).toMatchObject({
    steps: { 2: { key: "REVIEW", open: true } },
    correction: { moveTo: expect.any(String) },
  });
});

test("a masked document is not presented as it is shown", async ({ page, visit }) => {
  await deploy(
    "salary.yaml",
    `
code: SALARY
submitters: role('requester')
document: { type: salary, sensitive: [pay] }
nodes: [{ key: REVIEW, candidateRule: user('finance-director') }]`,
  );
  const { id, steps } = await api("buyer", "POST", "/requests", {
    definition: "SALARY",
    documentId: "S-1",
    document: { pay: 10.5 },
  });
  await api("finance-director", "POST", `/tasks/${steps[0].task}/approve`, { revision: 1 });
  await visit("operator", `/operations/requests/${id}`);
  await act(page, "Execute by hand", { reason: "Payroll.", document: '{"pay": "***"}' }, async dialog => {
    await dialog.getByRole("button", { name: "Execute by hand" }).click();
    await expect(dialog.getByRole("alert")).toContainText("Give the whole document");
    await dialog.locator("[name=document]").fill('{"pay": 10.5}');
  });
  expect((await read(id)).state).toBe("executing");
});

test("dead letters are read, retried and discarded", async ({ page, visit }) => {
  await visit("operator", "/operations/messages");
  await expect(page.getByRole("row", { name: "INV-890" })).toContainText("Expired");
  await inspect(page, "operations-messages");
  await page.getByRole("row", { name: "INV-890" }).getByRole("link").click();
  await expect(region(page, "Payload, as it arrived")).toContainText("9900.00");
  await act(page, "Retry", { reason: "The order is back." });
  await expect(region(page, "Attempts")).toContainText("Retried");
  await inspect(page, "operations-message");
  await page.getByRole("link", { name: "← Dead letters" }).click();
  await page.getByRole("link", { name: "Unreadable message" }).click();
  await act(page, "Discard");
  await expect(region(page, "Attempts")).toContainText("Discarded");
  expect((await api("operator", "GET", "/inbox?state=waiting")).items).toMatchObject([
    { messageId: "ASN-5531" },
    { messageId: "INV-890" },
  ]);
});

test("an administrator pauses the executor, and reads the charts", async ({ page, visit }) => {
  await visit("admin", "/operations/executor");
  await act(page, "Pause");
  await expect(page.getByText("The executor is paused")).toBeVisible();
  await inspect(page, "operations-executor");
  await act(page, "Resume");
  expect((await api("admin", "GET", "/executor")).paused).toBe(false);

  await page.getByRole("link", { name: "Charts" }).click();
  await expect(page.getByRole("img", { name: /^Deadlines kept/ })).toBeVisible();
  await inspect(page, "operations-charts");
  await page.getByLabel("Definition", { exact: true }).selectOption({ label: "Refund" });
  const { volume } = (await api("auditor", "GET", "/figures?definition=REFUND")).definitions[0];
  await expect(page.getByRole("group", { name: "Requests" })).toHaveText(`Requests${volume}`);
  await page.getByText("The charts as a table").click();
  const byDay = await page.getByRole("table", { name: "Figures by day" }).locator("td:nth-child(2)").allInnerTexts();
  expect(byDay.reduce((sum, count) => sum + Number(count), 0)).toBe(volume);
});
