import { readFile } from "node:fs/promises";
import { act, chooseFile, choosePerson, MARKUP, region } from "./dialogs";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

test("a case is opened, worked on, resolved, closed and reopened", async ({ page, visit }) => {
  await visit("operator", "/cases");
  await expect(page.getByRole("row", { name: "INV-881" })).toContainText("Finance approver");
  await inspect(page, "cases-list");
  await act(page, "Open a case", { title: MARKUP }, async dialog => {
    await dialog.getByLabel("Unit").selectOption("Facilities");
    await inspect(page, "cases-open");
  });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  await act(page, "Start work");
  await act(page, "Assign", {}, choosePerson(/^Owner/, "it-lead"));
  await act(page, "Classify", {}, dialog => dialog.getByLabel("Severity").selectOption("Critical"));
  await act(page, "Reschedule", { dueAt: "2099-03-01T09:00", reason: "The vendor is closed." });
  await act(page, "Escalate", {}, dialog => dialog.getByLabel("Group").selectOption("Accounts payable"));
  await act(page, "Record the root cause", { rootCause: "Poor packing." });
  await act(page, "Add a link", {}, async dialog => {
    await dialog.getByLabel("Document number").fill("PO-950");
    await expect(dialog.getByLabel("Which one").locator("option")).toHaveCount(2);
    await dialog.getByLabel("Which one").selectOption("PO-950, revision 1");
  });
  await expect(region(page, "Links").getByRole("link", { name: "PO-950" })).toBeVisible();
  await act(page, "Add a task", { title: "Call the vendor" }, choosePerson(/^Assignee/, "it-buyer"));
  await act(page, "Cancel task", { reason: "They called us." });
  await act(page, "Wait");
  await act(page, "Resolve", { resolution: "They were replaced." });
  await act(page, "Close the case");
  await expect(page.getByLabel("Your comment")).toHaveCount(0);
  expect(await api("operator", "GET", new URL(page.url()).pathname)).toMatchObject({
    status: "closed",
    unit: "CC-100",
    owner: "it-lead",
    group: "receiving",
    severity: "critical",
    dueAt: expect.stringContaining("2099-03-01T02:00"),
    escalatedTo: [{ group: "payables" }],
    rootCause: "Poor packing.",
    resolution: "They were replaced.",
    tasks: [{ assignee: "it-buyer", cancelled: true }],
  });
  await act(page, "Reopen", { reason: "One is still cracked." });
  await expect(page.getByRole("button", { name: "Start work" })).toBeVisible();
});

test("each is offered what their part allows, and a file only downloads", async ({ page, visit, refusals }) => {
  const path = `/cases/${(await api("finance", "GET", "/cases?key=INV-881")).items[0].id}`;
  await visit("buyer", path);
  await page.getByLabel("Your comment").fill(MARKUP);
  await page.getByRole("button", { name: "Add comment" }).click();
  await expect(page.getByLabel("Your comment")).toHaveValue("");
  await expect(region(page, "Comments")).toContainText(MARKUP);
  await expect(page.getByRole("button", { name: "Resolve" })).toHaveCount(0);
  await act(page, "Attach a file", {}, chooseFile("note.html", MARKUP));
  const download = page.waitForEvent("download");
  await region(page, "Attachments").getByRole("link", { name: "note.html" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe(MARKUP);

  refusals.push(404);
  await visit("finance", path);
  await expect(region(page, "Links")).toContainText("One that you may not see");
  await expect(page.getByRole("button", { name: "Resolve" })).toBeVisible();
  await inspect(page, "cases-case");
  expect(await api("auditor", "GET", `${path}/rights`)).toEqual({
    contribute: false,
    rootCause: false,
    manage: false,
    statuses: [],
  });
  await expect(api("supervisor", "GET", `${path}/rights`)).rejects.toThrow("NOT_FOUND");
  expect(await api("supervisor", "GET", "/case-choices")).toMatchObject({ openable: [], units: [] });
  expect((await api("buyer", "GET", "/case-choices")).openable).toEqual(["DELIVERY_DAMAGE"]);
});
