import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

const MARKUP = "<img src=x onerror=alert(1)>";

const submit = (documentId: string, fields = {}, revision = 1) =>
  api("buyer", "POST", "/requests", {
    definition: "PO_APPROVAL",
    documentId,
    revision,
    document: {
      title: `Order ${documentId}`,
      vendor: MARKUP,
      costCenter: "CC-100",
      currency: "EUR",
      total: 500,
      ...fields,
    },
  });
const openTask = request => request.steps.findLast(step => step.open).task;
const read = request => api("buyer", "GET", `/requests/${request.id}`);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** Takes an action from the list of all, and confirms it. */
async function act(page: Page, name: string, fill?: () => Promise<unknown>) {
  const dialog = page.getByRole("dialog");
  await button(page, "More").click();
  await dialog.getByRole("button", { name: new RegExp(`^${name}(?! Not possible)`) }).click();
  await fill?.();
  await dialog.getByRole("button", { name, exact: true }).click();
  await expect(dialog).toHaveCount(0);
}

test("an approver reads what has changed and by what authority, and approves with a file", async ({ page, visit }) => {
  await visit("finance", "/tasks");
  await page.getByRole("link", { name: "Height-adjustable desks" }).click();
  await expect(section(page, "Summary")).toContainText("24,000.00 EUR");
  await expect(section(page, "Summary")).toContainText("The order is sent to the vendor");
  await expect(section(page, "Changed since the last revision")).toContainText("Total27,600.0024,000.00");
  await expect(section(page, "Why it came to you")).toContainText("50,000.00 EUR");
  await expect(section(page, "Conversation")).toContainText("Ask for the volume discount.");
  await expect(page.getByRole("link", { name: "quote-4471.txt" })).toHaveAttribute("download");
  await inspect(page, "decision");
  await page.keyboard.press("a");
  await page.getByText("Add files or a reason code").click();
  await page
    .locator("[type=file]")
    .setInputFiles({ name: "terms.txt", mimeType: "text/plain", buffer: Buffer.from("30") });
  await inspect(page, "decision-approve");
  await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("alert").filter({ hasText: "You approved" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("link", { name: "terms.txt" })).toBeVisible();
  await expect(section(page, "Route")).toContainText("Finance approver approved");
});

test("a proposal shows current against proposed values, and a delegate sees whom they act for", async ({
  page,
  visit,
}) => {
  await visit("finance", "/tasks?search=RF-1001");
  await page.getByRole("listitem").filter({ hasText: "RF-1001" }).getByRole("link").click();
  await expect(section(page, "What is proposed")).toContainText("0.0049.90");
  await inspect(page, "decision-proposal");
  await visit("budget-owner", "/tasks?view=delegated");
  await expect(page.locator("[data-task]")).toHaveCount(1);
  await page.getByRole("link", { name: "Code hosting" }).click();
  await expect(section(page, "Why it came to you")).toContainText("You stand in for IT lead");
  await expect(section(page, "Why it came to you")).toContainText("20,000.00 EUR");
});

test("the inbox is worked by keyboard, and each of several decisions has its own result", async ({
  page,
  visit,
  refusals,
}) => {
  await visit("supervisor", "/tasks");
  await expect(page.getByText("PO-1001")).toBeVisible();
  await inspect(page, "inbox");
  const [first, second] = [await submit("B-1", { title: "Batch one" }), await submit("B-2", { title: "Batch two" })];
  await page.keyboard.press("/");
  await page.keyboard.type("batch");
  await expect(page).toHaveURL(/search=batch/);
  await expect(page.locator("[data-task]")).toHaveCount(2);
  await page.getByRole("heading", { name: "Inbox" }).click();
  for (const key of "jxjxka") await page.keyboard.press(key);
  await expect(page.getByRole("dialog")).toContainText("Approve 2 requests");
  await submit("B-2", { title: "Batch two", total: 900 }, 2);
  refusals.push(409);
  await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("dialog")).toContainText("1 of 2 approved");
  await expect(page.getByRole("dialog")).toContainText("not the document's latest revision");
  await inspect(page, "inbox-several");
  expect([(await read(first)).steps[0].outcome, (await read(second)).state]).toEqual(["APPROVE", "superseded"]);
  await button(page, "Done").click();
  await expect(page.locator("[data-task]")).toHaveCount(1);
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next task");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await expect(section(page, "Summary")).toContainText("900.00 EUR");
});

test("a stale page is refused, and shows the difference", async ({ page, visit, refusals }) => {
  await visit("supervisor", `/tasks/${openTask(await submit("S-1"))}`);
  await expect(section(page, "Document")).toContainText(MARKUP);
  await button(page, "Approve").click();
  const revised = await submit("S-1", { total: 5000 }, 2);
  refusals.push(409);
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Approve" }).click();
  await expect(dialog).toContainText("not the document's latest revision");
  await expect(dialog).toContainText("Total5005,000");
  await button(page, "Back").click();
  await expect(section(page, "Summary")).toContainText("500.00 EUR");
  await inspect(page, "decision-stale");
  await page.getByRole("link", { name: "Open revision 2" }).click();
  await expect(page).toHaveURL(new RegExp(openTask(revised)));
});

test("each action is taken, or says why it cannot be", async ({ page, visit }) => {
  const request = await submit("A-1");
  const write = (name: string) => () => page.getByRole("textbox", { name }).fill("Because.");
  await visit("supervisor", `/tasks/${openTask(request)}`);
  await button(page, "More").click();
  await expect(page.getByRole("button", { name: /^Send back/ })).toContainText("no earlier step");
  await inspect(page, "decision-actions");
  await page.keyboard.press("Escape");
  await act(page, "Claim");
  await act(page, "Release");
  await act(page, "Approve");
  await act(page, "Take back");
  await act(page, "Approve");
  await visit("budget-owner", `/tasks/${openTask(await read(request))}`);
  await act(page, "Send back", write("Reason"));
  await visit("supervisor", `/tasks/${openTask(await read(request))}`);
  await act(page, "Add a signer", async () => {
    await page.getByRole("combobox", { name: "Signer" }).fill("IT lead");
    await page.getByRole("option", { name: "IT lead" }).click();
  });
  await act(page, "Escalate");
  await act(page, "Abstain");
  await expect(section(page, "Route")).toContainText("IT lead (added signer)");
  await visit("finance-director", `/tasks/${openTask(await read(request))}`);
  await act(page, "Reject", write("Reason"));
  expect((await read(request)).state).toBe("rejected");
});

test("a requester may not approve, but answers, is asked for a change, and withdraws", async ({ page, visit }) => {
  const request = await submit("Q-1");
  const task = openTask(request);
  expect(await api("it-buyer", "GET", `/tasks/${task}/options`)).toEqual({ approval: null });
  await expect(api("it-buyer", "GET", `/requests/${request.id}/outline`)).rejects.toThrow("NOT_FOUND");
  await visit("supervisor", `/tasks/${task}`);
  await act(page, "Ask a question", () => page.getByRole("textbox", { name: "Question" }).fill(MARKUP));
  await visit("buyer", `/tasks/${task}`);
  await expect(page.getByRole("alert").filter({ hasText: "You cannot approve this" })).toContainText("not a candidate");
  await page.getByRole("link", { name: "Open the request" }).click();
  await expect(button(page, "Withdraw")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText(`Supervisor: ${MARKUP}`);
  await inspect(page, "request");
  await button(page, "Answer").click();
  await page.getByRole("textbox", { name: "Your answer" }).fill("It is needed.");
  await page.getByRole("dialog").getByRole("button", { name: "Answer" }).click();
  await expect(section(page, "Conversation")).toContainText("It is needed.");
  await expect(page.getByRole("link", { name: "Revise" })).toHaveAttribute("href", `/new/revise/${request.id}`);
  await button(page, "Withdraw").click();
  await page.getByRole("textbox", { name: "Reason" }).fill("Ordered twice.");
  await page.getByRole("dialog").getByRole("button", { name: "Withdraw" }).click();
  await expect(section(page, "Route")).toContainText("Cancelled");

  const again = await submit("Q-1", { total: 400 }, 2);
  await visit("supervisor", `/tasks/${openTask(again)}`);
  await act(page, "Request a change", () => page.getByRole("textbox", { name: "What should change" }).fill("Less."));
  expect((await read(again)).state).toBe("changes_requested");
});

test("requests are filtered by the address, and exported without live formulas", async ({ page, visit }) => {
  await submit("X-1", { title: "=1+1" });
  await visit("buyer", "/requests?state=pending");
  await expect(page.getByRole("link", { name: "Roof repair" })).toBeVisible();
  await expect(page.getByText("New carpet")).toHaveCount(0);
  await inspect(page, "requests");
  const download = page.waitForEvent("download");
  await button(page, "Export CSV").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(`"X-1","1","'=1+1","pending"`);
  await page.getByRole("searchbox").fill("nothing of the kind");
  await expect(page.getByText("No request matches.")).toBeVisible();
});

test("the inbox has views of what is overdue and of a role's queue, and takes in new tasks", async ({
  page,
  visit,
}) => {
  await visit("supervisor", "/tasks");
  await page.getByRole("link", { name: "Overdue" }).click();
  await expect(page.getByText("PO-1001")).toHaveCount(0);
  await expect(page.getByText("PO-1008")).toBeVisible();
  await visit("finance", "/tasks?view=groups&queue=role:finance");
  await expect(page.getByText("RF-1001")).toBeVisible();
  const request = await submit("G-1", { total: 20000 });
  for (const user of ["supervisor", "budget-owner"])
    await api(user, "POST", `/tasks/${openTask(await read(request))}/approve`, { revision: 1 });
  await expect(page.getByRole("link", { name: "Order G-1" })).toBeVisible();
});
