import type { Page } from "@playwright/test";
import { readDecimal } from "../src/forms/decimal";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

const MARKUP = "<img src=x onerror=alert(1)>";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();

async function submitted(page: Page, button: string) {
  await press(page, button);
  await page.waitForURL(/\/requests\/[^/]+$/);
  return page.url().split("/").pop();
}

function deploy(name: string, content: string) {
  const files = new FormData();
  files.append("file", new Blob([content]), name);
  return api("admin", "POST", "/deployments", files);
}

test("numbers are read as they are typed, and never guessed", () => {
  const read = {
    "12,5": "12.5",
    "0.125": "0.125",
    "1.250,50": "1250.50",
    "1,250,000": "1250000",
    "-1 250.5": "-1250.5",
    "90071992547409.93": "90071992547409.93",
  };
  for (const [typed, digits] of Object.entries(read)) expect(String(readDecimal(typed))).toBe(digits);
  for (const typed of ["1,250", "1.250", "1.250.50", "12,34,5", "1e3", "-", "ten"])
    expect(() => readDecimal(typed), typed).toThrow();
});

test("a buyer previews, submits and revises an order", async ({ page, visit, refusals }) => {
  refusals.push(422);
  await visit("buyer", "/new");
  await expect(page.getByRole("link", { name: /Return of goods/ })).toBeVisible();
  await expect(page.getByRole("link", { name: /Refund|Goods receipt/ })).toHaveCount(0);
  await inspect(page, "request-new");
  await page.getByRole("link", { name: /Purchase order/ }).click();
  await page.getByLabel("Document number").fill("PO-2001");
  await page.getByLabel("What it is for").fill(MARKUP);
  await page.getByLabel("Cost centre").selectOption("CC-100");
  await page.getByLabel("Currency").selectOption("EUR");
  await page.getByLabel("Needed by").fill("2031-03-01");
  await page.getByLabel("Total").fill("12,500");
  await press(page, "Submit");
  await expect(page.getByLabel("Total")).toHaveAccessibleDescription(/two ways/);

  await page.getByLabel("Total").fill("12.500,10");
  await press(page, "Add line");
  await page.getByLabel("Item").fill("Desks");
  await page.getByLabel("Quantity").fill("0");
  await page.getByLabel("Unit price").fill("1250.01");
  await press(page, "Submit");
  await expect(page.getByLabel("Vendor")).toHaveAccessibleDescription("This is required.");
  await expect(page.getByLabel("Quantity")).toHaveAccessibleDescription(/minimum of 1/);

  await page.getByLabel("Vendor").fill("Furniture supplier");
  await page.getByLabel("Quantity").fill("10");
  await page
    .getByLabel("Files to attach")
    .setInputFiles({ name: "quote.txt", mimeType: "text/plain", buffer: Buffer.from("Ten desks") });
  await press(page, "Preview the route");
  await expect(page.getByRole("region", { name: "Route" })).toContainText(
    /12,500.10.*Supervisor.*Budget owner.*Finance approv/,
  );
  await inspect(page, "request-form");
  const first = await submitted(page, "Submit");
  expect(await api("buyer", "GET", `/requests/${first}`)).toMatchObject({
    amount: "12500.10 EUR",
    document: { title: MARKUP, neededBy: "2031-03-01", lines: [{ item: "Desks", quantity: 10, price: 1250.01 }] },
  });

  await visit("buyer", `/new/revise/${first}`);
  await expect(page.getByLabel("Total")).toHaveValue("12500.10");
  await page.getByLabel("Total").fill("9000");
  await inspect(page, "request-revise");
  const second = await submitted(page, "Submit revision");
  expect(await api("buyer", "GET", `/requests/${second}`)).toMatchObject({ revision: 2, document: { total: 9000 } });
  expect(await api("buyer", "GET", `/requests/${second}/files`)).toMatchObject([{ name: "quote.txt", stored: true }]);
});

test("a revision keeps unknown fields and editors, and takes no masked value", async ({ page, visit }) => {
  await deploy(
    "payee.yaml",
    `code: PAYEE
submitters: role('requester')
document:
  type: payee
  sensitive: [bank.account]
  schema:
    type: object
    properties: { bank: { $ref: "#/$defs/bank" }, urgent: { type: boolean } }
    $defs: { bank: { type: object, properties: { account: { type: string } } } }
nodes: [{ key: CHECK, candidateRule: "user('it-buyer')" }]`,
  );
  const document = { bank: { account: "NL01" }, legacy: { codes: [1, 2] } };
  const { id } = await api("buyer", "POST", "/requests", {
    definition: "PAYEE",
    documentId: "P-1",
    document,
    editors: ["it-lead"],
  });
  await visit("it-buyer", `/new/revise/${id}`);
  await page.getByLabel("Urgent").selectOption("Yes");
  await press(page, "Submit revision");
  await expect(page.getByRole("textbox", { name: "Account" })).toHaveAccessibleDescription(/hidden from you/);
  await page.getByRole("textbox", { name: "Account" }).fill("NL02");
  expect(await api("it-buyer", "GET", `/requests/${await submitted(page, "Submit revision")}`)).toMatchObject({
    editors: ["it-lead"],
    document: { ...document, bank: { account: "NL02" }, urgent: true },
  });
});

test("a definition without a schema takes JSON", async ({ page, visit }) => {
  await deploy(
    "memo.yaml",
    `{ code: MEMO, submitters: "role('requester')", document: { type: memo }, nodes: [{ key: READ, candidateRule: "user('second-operator')" }] }`,
  );
  await visit("buyer", "/new/request/MEMO");
  await page.getByLabel("Document number").fill("M-1");
  const editor = page.getByRole("textbox", { name: "Document", exact: true });
  await editor.fill("{ text");
  await press(page, "Submit");
  await expect(editor).toHaveAccessibleDescription(/not JSON/);
  await editor.fill('{ "text": "Hello" }');
  expect((await api("buyer", "GET", `/requests/${await submitted(page, "Submit")}`)).document).toEqual({
    text: "Hello",
  });
});

test("people delegate, and say when they are away", async ({ page, visit }) => {
  await visit("it-buyer", "/me");
  await press(page, "Set absence");
  await page.getByLabel("First day away").fill("2090-07-01");
  await page.getByLabel("Last day away").fill("2090-07-14");
  await page.getByRole("combobox", { name: "Substitute" }).fill("Buyer");
  await page.getByRole("option", { name: "Buyer (buyer)" }).click();
  await press(page, "Set absence");
  await expect(page.getByRole("region", { name: "Absence" })).toContainText("14 Jul 2090");
  expect((await api("it-buyer", "GET", "/me")).absent).toEqual({
    from: "2090-07-01",
    until: "2090-07-14",
    substitute: "buyer",
  });

  await press(page, "Delegate");
  await page.getByRole("combobox", { name: "Who decides for you" }).fill("Buyer");
  await page.getByRole("option", { name: "Buyer (buyer)" }).click();
  await page.getByLabel("Last day").fill(new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10));
  await page.getByLabel("Up to an amount").fill("500,50");
  await page.getByLabel("Currency").fill("eur");
  await inspect(page, "request-delegate");
  await press(page, "Delegate");
  await expect(page.getByRole("row", { name: /Buyer for IT buyer/ })).toContainText("500.50");
  await inspect(page, "request-me");
  await press(page, "End now");
  await press(page, "End now");
  await expect(page.getByText("Nobody decides for you")).toBeVisible();
  await press(page, "Remove absence");
  await press(page, "Remove absence");
  await expect(page.getByText("You have no absence planned.")).toBeVisible();
});

test("people keep their own tokens and password", async ({ page, visit }) => {
  await visit("it-lead", "/me/access");
  await press(page, "Create token");
  await page.getByLabel("What it is for").fill(MARKUP);
  await press(page, "Create token");
  const headers = { Authorization: `Bearer ${await page.locator("code").textContent()}` };
  const status = async () => (await fetch(new URL("/api/v1/me", page.url()), { headers })).status;
  expect(await status()).toBe(200);
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("Only read");
  await inspect(page, "request-access");
  await press(page, "Revoke");
  await press(page, "Revoke");
  await expect(page.getByRole("row", { name: MARKUP })).toContainText("Revoked");
  expect(await status()).toBe(401);

  await press(page, "Change password");
  await page.getByLabel("New password").fill("another secret");
  await page.getByLabel("Once more").fill("another secret");
  await press(page, "Change password");
  await expect(page.getByRole("button", { name: "Sign in" })).toBeVisible();
});
