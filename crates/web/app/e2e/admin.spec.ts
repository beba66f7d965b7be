import type { Locator, Page } from "@playwright/test";
import { api, expect, inspect, test, withDemo } from "./harness";

const MARKUP = "<img src=x onerror=alert(1)>";

withDemo();

const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
const directory = () => api("admin", "GET", "/directory?withoutUsers=true");
const merge = (change: object) => api("admin", "PATCH", "/directory", change);

async function fill(page: Page, fields: Record<string, string>) {
  for (const [name, value] of Object.entries(fields))
    await page.locator(`[role=dialog] input[name=${name}]`).fill(value);
}

/** Fills in the open dialog, and confirms it. */
async function submit(page: Page, fields: Record<string, string> = {}) {
  await fill(page, fields);
  await page.locator("[role=dialog] [type=submit]").press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
}

async function act(opener: Locator, fields?: Record<string, string>) {
  await opener.click();
  await submit(opener.page(), fields);
}

test("a user is created, given a role and a password, and deactivated", async ({ page, visit }) => {
  await visit("admin", "/admin");
  await expect(page.getByRole("link", { name: "Buyer", exact: true })).toBeVisible();
  await inspect(page, "admin-users");
  await button(page, "New user").click();
  await fill(page, { id: "buyer", name: MARKUP });
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("exists already");
  await inspect(page, "admin-user-dialog");
  await submit(page, { id: "clerk@example.com" });
  await expect(page.getByRole("heading", { name: MARKUP })).toBeVisible();

  await act(button(page, "Add a role"), {
    role: "finance",
    scope: "CC-100",
    amount: "9007199254740993.01",
    currency: "eur",
  });
  await expect(page.getByRole("table", { name: "Roles" })).toContainText("9,007,199,254,740,993.01");
  await act(button(page, "Change"), { amount: "10.50" });
  await act(button(page, "Set password"), { password: "paraf-demo" });
  await act(button(page, "Unlock"));
  expect((await api("clerk@example.com", "GET", "/me")).roles).toEqual([
    { role: "finance", scope: "CC-100", limit: "10.50 EUR" },
  ]);
  await act(button(page, "Remove"));
  await expect(page.getByText("This user holds no role.")).toBeVisible();
  await act(button(page, "Deactivate"));
  await expect(api("clerk@example.com", "GET", "/me")).rejects.toThrow("UNAUTHENTICATED");
});

test("an edit sends only what changed, and a token is shown once", async ({ page, visit }) => {
  await visit("admin", "/admin/user?id=finance");
  await button(page, "Edit").click();
  await merge({ users: [{ id: "finance", name: "Treasurer" }] });
  const sent = page.waitForRequest(request => request.method() === "PATCH");
  await submit(page, { email: "" });
  expect((await sent).postDataJSON()).toEqual({ users: [{ id: "finance", email: null }] });
  await expect(page.getByRole("heading", { name: "Treasurer" })).toBeVisible();

  await button(page, "Issue a token").click();
  await page.getByLabel("Read only").check();
  await page.getByRole("combobox", { name: "Only these permissions" }).press("ArrowDown");
  await page.getByRole("option", { name: "Inspect" }).click();
  await fill(page, { label: "Reports", lastDay: "2099-01-31" });
  await inspect(page, "admin-token-dialog");
  await submit(page);
  const secret = await page
    .getByRole("alert", { name: /Copy the token/ })
    .locator("code")
    .innerText();
  const status = async () =>
    (await fetch(new URL("/api/v1/me", page.url()), { headers: { Authorization: `Bearer ${secret}` } })).status;
  expect(await status()).toBe(200);
  await expect(page.getByRole("row", { name: /Reports/ })).toContainText(/Read only. Permissions: inspect.*1 Feb 2099/);
  await inspect(page, "admin-user");
  await button(page, "Done").click();
  await expect(page.getByText(secret)).toBeHidden();
  await act(button(page, "Revoke"));
  expect(await status()).toBe(401);
});

test("units, calendars and rates are kept", async ({ page, visit }) => {
  await merge({ units: [{ id: "CC-200", parameters: { code: "007", above: 10 } }] });
  await visit("admin", "/admin/units");
  await act(button(page, "New unit"), { id: "CC-210", name: "Networks", parent: "CC-200" });
  await act(button(page.getByRole("row", { name: /CC-200/ }), "Edit"), {
    name: "Computing",
    newName: "cap",
    newValue: "1.10",
  });
  await expect(page.getByRole("row", { name: /CC-200/ })).toContainText(
    /Computing.*IT lead.*above: 10, cap: 1.10, code: 007/,
  );
  await inspect(page, "admin-units");
  await button(page, "Units below Computing").click();
  await expect(page.getByText("Networks")).toBeHidden();

  await page.getByRole("link", { name: "Calendars" }).click();
  const amsterdam = page.getByRole("region", { name: "amsterdam" });
  await act(button(amsterdam, "Edit hours"), { spans0: "08:00-12:00, 13:00-17:00" });
  await act(button(amsterdam, "Add a holiday"), { day: "2098-05-05" });
  await expect(amsterdam).toContainText("5 May 2098");
  await inspect(page, "admin-calendars");
  await act(button(amsterdam, "Remove"));
  expect((await directory()).calendars.amsterdam).toEqual({
    zone: "Europe/Amsterdam",
    hours: { "mon-fri": ["08:00-12:00", "13:00-17:00"] },
    holidays: ["2026-12-25", "2027-01-01", "2027-03-29", "2027-04-27"],
  });

  await page.getByRole("link", { name: "Rates" }).click();
  await act(button(page, "Add a rate"), { from: "gbp", to: "eur", rate: "1.1700", since: "2026-01-01" });
  await expect(page.getByText("1 GBP = 1.1700 EUR")).toBeVisible();
  await inspect(page, "admin-rates");
});

test("auditors only read, and others do not even that", async ({ page, visit }) => {
  await visit("auditor", "/admin/roles");
  await expect(page.getByRole("row", { name: /^requester/ })).toContainText("2 users");
  await inspect(page, "admin-roles");
  await page
    .getByRole("row", { name: /^requester/ })
    .getByRole("link")
    .click();
  await expect(page.getByRole("table", { name: "Users" }).getByRole("link")).toHaveText(["Buyer", "IT buyer"]);
  await expect(button(page, "New user")).toBeHidden();
  await page.getByRole("link", { name: "IT buyer" }).click();
  await expect(page.getByRole("table", { name: "Roles" })).toBeVisible();
  await expect(page.getByRole("main").getByRole("button")).toHaveText(["Place a hold"]);
  for (const path of ["/users", "/users/finance", "/roles"])
    await expect(api("buyer", "GET", path)).rejects.toThrow("NOT_PERMITTED");
});

test("10,000 users are imported after a dry run, and then searched", async ({ page, visit }) => {
  const rows = Array.from({ length: 10_000 }, (_, n) => `user-${n},User ${n}`);
  await visit("admin", "/admin/import");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "users.csv", mimeType: "text/csv", buffer: Buffer.from(["user,name", ...rows].join("\n")) });
  await button(page, "Check the files").click();
  await expect(page.getByText("Importing changes 10,000 entries")).toBeVisible();
  await expect(page.getByRole("row")).toHaveCount(101);
  await expect(api("admin", "GET", "/users/user-7")).rejects.toThrow("NOT_FOUND");
  await button(page, "Import").click();
  await expect(page.getByText("The import changed 10,000 entries.")).toBeVisible();
  expect((await directory()).users).toEqual([]);

  await page.getByRole("link", { name: "Users" }).click();
  await expect(page.getByRole("row")).toHaveCount(51);
  await page.getByRole("searchbox", { name: "Name or id" }).fill("user 9876");
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["User 9876"]);
});

test("what raises authority waits for a second administrator", async ({ page, visit }) => {
  await merge({ users: [{ id: "second-operator", roles: [{ role: "admin" }] }] });
  await visit("admin", "/admin/proposals");
  await button(page, "Change").click();
  await page.getByLabel("Raising anybody's authority").check();
  await submit(page);
  await page.getByRole("link", { name: "Import" }).click();
  await page.locator("input[type=file]").setInputFiles({
    name: "roles.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("user,name,role,limit\nsupervisor,Team lead,finance,500 EUR"),
  });
  await button(page, "Check the files").click();
  await expect(page.getByRole("table", { name: "Proposed changes" })).toContainText("finance up to 500.00");
  await inspect(page, "admin-import");
  await button(page, "Import").click();
  await expect(page.getByText("The import changed 1 entry.")).toBeVisible();
  expect((await api("supervisor", "GET", "/me")).roles).toEqual([]);

  await visit("second-operator", "/admin/proposals");
  await expect(page.getByRole("table")).toContainText("none → finance up to 500.00");
  await inspect(page, "admin-proposals");
  await act(button(page, "Confirm"));
  await expect(page.getByText("Nothing waits for a second person.")).toBeVisible();
  expect((await api("supervisor", "GET", "/me")).roles).toHaveLength(1);
});
