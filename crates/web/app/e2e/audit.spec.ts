import type { Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { api, expect, inspect, test, withDemo } from "./harness";

const MARKUP = "<img src=x onerror=alert(1)>";

// The demo keeps its database under TMPDIR, where a test can get at it.
const usual = tmpdir();
let folder: string;
test.beforeAll(() => void (process.env.TMPDIR = folder = mkdtempSync(join(usual, "paraf-audit-"))));
withDemo();
test.beforeAll(() => void (process.env.TMPDIR = usual));
test.afterAll(() => rmSync(folder, { recursive: true }));

function tamper(statements: string) {
  const database = join(
    folder,
    readdirSync(folder).find(name => name.startsWith("paraf-"))!,
    "paraf.db",
  );
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  execFileSync("python3", ["-c", script, database, statements]);
}

const requestOf = async (document: string) =>
  (await api("auditor", "GET", `/requests?documentId=${document}`)).items[0];

async function downloaded(page: Page, click: () => Promise<void>) {
  const [download] = await Promise.all([page.waitForEvent("download"), click()]);
  return readFileSync(await download.path());
}

test("an auditor finds a document, reads and verifies its record, holds it and exports it", async ({ page, visit }) => {
  await visit("auditor", "/audit");
  await expect(page.getByRole("table", { name: "Documents" })).toBeVisible();
  await inspect(page, "audit-documents");
  await page.getByRole("searchbox", { name: "Whole document number" }).fill("PO-1003");
  await expect(page.getByRole("row")).toHaveCount(3);
  await page.getByRole("link", { name: "PO-1003" }).first().click();

  const [trail, dialog] = [page.getByRole("region", { name: "Trail" }), page.getByRole("dialog")];
  await expect(trail).toContainText(
    /Buyer submitted revision 1.*Supervisor asked for changes.*volume discount.*revision 2/,
  );
  await trail.getByText("Evidence").first().click();
  await expect(trail).toContainText("Offered to Supervisor");
  await page.getByRole("button", { name: "Place a hold" }).click();
  await dialog.getByLabel("Reason").fill(MARKUP);
  await dialog.getByRole("button", { name: "Place a hold" }).click();
  await expect(trail).toContainText(`Auditor placed a legal hold. ${MARKUP}`);

  await page.getByRole("button", { name: "Export evidence" }).click();
  const zip = await downloaded(page, () => dialog.getByRole("button", { name: "Export evidence" }).click());
  expect(zip.includes("evidence.json")).toBe(true);
  await page.getByRole("button", { name: "Check again" }).click();
  await expect(page.getByRole("status", { name: "Verified and sealed" })).toContainText("seals all of it");
  await inspect(page, "audit-record");

  await page.getByRole("button", { name: "Lift" }).click();
  await dialog.getByLabel("Reason").fill("Settled");
  await dialog.getByRole("button", { name: "Lift" }).click();
  await expect(page.getByText("No hold stands.")).toBeVisible();
});

test("decisions and refusals are listed, and their CSV holds no live formula", async ({ page, visit }) => {
  const { task } = (await requestOf("PO-1001")).steps[0];
  await expect(api("buyer", "POST", `/tasks/${task}/approve`, { revision: 1 })).rejects.toThrow("403");
  await api("supervisor", "POST", `/tasks/${task}/approve`, { revision: 1, reason: '=SUM(1,2)&"x"' });
  await visit("auditor", "/audit/refusals");
  await expect(page.getByRole("row", { name: /PO-1001/ })).toContainText(/Buyer.*Tried to approve/);
  await inspect(page, "audit-refusals");

  await page.getByRole("link", { name: "Decisions" }).click();
  await page.getByPlaceholder("Choose an approver").fill("superv");
  await page.getByRole("option", { name: /Supervisor/ }).click();
  await expect(page.getByRole("row", { name: /PO-1001/ })).toContainText("=SUM");
  await inspect(page, "audit-decisions");
  const csv = String(await downloaded(page, () => page.getByRole("button", { name: "Export CSV" }).click()));
  expect(csv).toContain(`"'=SUM(1,2)&""x"""`);
  expect(csv).not.toMatch(/(^|,)"?[=+@]/m);
});

test("authority is shown as it stood on a day, and the directory's trail has the change", async ({ page, visit }) => {
  const roles = [{ role: "finance", scope: "HQ", limit: "70000 EUR" }];
  await api("admin", "PATCH", "/directory", { users: [{ id: "finance", roles }] });
  await visit("auditor", "/audit/authority");
  const table = page.getByRole("table", { name: "Authority" });
  await expect(table).toContainText("70,000.00");
  await inspect(page, "audit-authority");
  await page.getByLabel("Day").fill(new Date(Date.now() - 2 * 86_400_000).toJSON().slice(0, 10));
  await expect(table).toContainText("50,000.00");
  await expect(table).not.toContainText("70,000.00");

  await page.getByRole("link", { name: "Directory" }).click();
  const latest = page.getByRole("region", { name: "Newest first" }).getByRole("listitem").first();
  await expect(latest).toContainText("admin saved the user Finance approver.");
  await latest.getByText("As it was saved").click();
  await expect(latest).toContainText("70,000.00");
  await inspect(page, "audit-directory");
  const page1 = await api("auditor", "GET", "/directory/audit?newestFirst=true&limit=2");
  const page2 = await api("auditor", "GET", `/directory/audit?newestFirst=true&limit=200&cursor=${page1.next}`);
  const all = await api("auditor", "GET", "/directory/audit?limit=200");
  expect([...page1.items, ...page2.items].reverse()).toEqual(all.items);
});

test("only those who may audit a document verify it", async () => {
  const path = `/requests/${(await requestOf("PO-1003")).id}/verification`;
  await expect(api("buyer", "GET", path)).rejects.toThrow("NOT_PERMITTED");
  await expect(api("erp", "GET", path)).rejects.toThrow("NOT_FOUND");
});

test("a row that was changed in the database shows as altered", async ({ page, visit }) => {
  const [edited, emptied, untouched] = await Promise.all(["PO-950", "PO-951", "PO-952"].map(requestOf));
  tamper(`
    DROP TRIGGER audit_no_update;
    DROP TRIGGER parts_no_update;
    UPDATE audit SET body = replace(body, '"requester":"', '"requester":"not-') WHERE body LIKE '%"documentId":"PO-950"%';
    UPDATE parts SET data = zeroblob(40) WHERE root IN (SELECT root FROM audit WHERE body LIKE '%"documentId":"PO-951"%');`);
  await visit("auditor", `/audit/requests/${edited.id}`);
  await expect(page.getByRole("status", { name: "Altered" })).toContainText("In its audit chain");
  await inspect(page, "audit-altered");
  const faults = async ({ id }) => (await api("auditor", "GET", `/requests/${id}/verification`)).faults;
  expect(await faults(emptied)).toEqual([expect.stringContaining("was altered or removed")]);
  expect(await faults(untouched)).toEqual([]);
});
