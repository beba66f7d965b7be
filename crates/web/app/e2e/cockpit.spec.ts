import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

const MARKUP = "<img src=x onerror=alert(1)>";

const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });
const count = (page: Page, name: string) => page.getByRole("img", { name, exact: true });
const shape = (page: Page, id: string) => page.locator(`.djs-element[data-element-id="${id}"]`);
const instance = async (process: string, key: string) =>
  (await api("operator", "GET", `/instances?process=${process}&businessKey=${key}`)).items[0];

/** Opens an action's dialog, lets `fill` work in it, and confirms. */
async function act(page: Page, name: string, fill?: () => Promise<unknown>) {
  await page.getByRole("button", { name, exact: true }).click();
  await fill?.();
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

test("an operator finds a storm of incidents on the diagram, and retries it", async ({ page, visit }) => {
  await visit("operator", "/cockpit");
  await expect(page.getByRole("row", { name: "Order payment" }).getByRole("cell")).toHaveText([/Order/, "8", "5", "2"]);
  await inspect(page, "cockpit-definitions");
  await link(page, "Order payment").click();
  await expect(count(page, "1 waiting at Send the receipt")).toBeVisible();
  await expect(page.locator(".bjs-powered-by")).toBeInViewport();
  await inspect(page, "cockpit-definition");
  await expect(link(page, "5 incidents in version 1")).toBeVisible();
  await page.getByLabel("Version", { exact: true }).selectOption({ label: "Version 1 (7 running)" });
  await expect(count(page, "5 incidents at Charge the card")).toBeVisible();
  await expect(count(page, "2 waiting at Ask for another card")).toBeVisible();
  await link(page, "SO-2046").click();
  await expect(count(page, "1 incident at Charge the card")).toBeVisible();
  await inspect(page, "cockpit-instance");
  await act(page, "Retry");
  await expect(shape(page, "charge")).toHaveClass(/current/);

  await visit("operator", "/cockpit/incidents");
  await act(page, "Pause");
  await expect(page.getByRole("row", { name: "did not answer" })).toContainText("Paused");
  await inspect(page, "cockpit-incidents");
  await act(page, "Resume");
  await act(page, "Retry all");
  await expect(page.getByText("4 of 4")).toBeVisible();
  expect((await api("operator", "GET", "/incident-groups?process=order-payment")).items).toEqual([]);
});

test("a finished instance shows its path, its variables and the rule that matched", async ({ page, visit }) => {
  await visit("auditor", "/cockpit/instances?key=SO-2042&state=completed");
  await expect(link(page, "SO-2042")).toHaveCount(2);
  await inspect(page, "cockpit-instances");
  await page.getByRole("row", { name: "Shipment" }).getByRole("link", { name: "SO-2042" }).click();
  await expect(shape(page, "has-fee")).toHaveClass(/passed/);
  await expect(shape(page, "no-fee")).not.toHaveClass(/passed/);
  await link(page, "Variables").click();
  await expect(page.getByRole("row", { name: "shipping" })).toContainText("courier");
  await link(page, "Decisions").click();
  await expect(page.getByRole("row", { name: "Matched" })).toContainText('"courier"');
  await inspect(page, "cockpit-evaluation");

  await visit("admin", "/cockpit?search=fee");
  await link(page, "Shipping fee").click();
  await act(page, "Evaluate", () => page.getByLabel("Variables").fill('{"country":"LU","parcels":[{"weight":1.5}]}'));
  await expect(page.getByRole("row", { name: "Matched" })).toContainText('"post"');
  await inspect(page, "cockpit-decision");
});

test("an instance is suspended, modified and cancelled", async ({ page, visit }) => {
  const { id, definition } = await api("admin", "POST", "/instances", {
    process: "goods-receipt",
    businessKey: MARKUP,
  });
  await visit("operator", `/cockpit/instances/${id}?tab=jobs`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  await expect(page.getByRole("table", { name: "Jobs" })).toContainText("After 14 days");
  await act(page, "Suspend");
  await expect(page.getByText("Suspended", { exact: true })).toBeVisible();
  await act(page, "Resume");
  await act(page, "Modify", async () => {
    await page.getByLabel("Start at").selectOption("Book the receipt");
    await page.getByLabel("Cancel “Confirm the delivery”").check();
    await page.getByRole("textbox", { name: "Variables" }).fill('{ "pallets": 3 }');
    await inspect(page, "cockpit-modify");
  });
  await expect(count(page, "1 waiting at Book the receipt")).toBeVisible();
  const modified = { activities: [{ element: "book" }], variables: { pallets: 3 } };
  expect(await api("operator", "GET", `/instances/${id}`)).toMatchObject(modified);
  await act(page, "Cancel instance", () => page.getByLabel("Reason").fill("Ordered twice"));
  await expect(page.getByRole("alert", { name: "Why it was cancelled" })).toContainText("Ordered twice");

  await link(page, "← Goods receipt, version 1").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Goods receipt");
  await act(page, "Suspend");
  await expect(api("admin", "POST", "/instances", { process: "goods-receipt" })).rejects.toThrow("SUSPENDED");
  await act(page, "Resume");
  expect((await api("operator", "GET", `/definitions/${definition}`)).suspended).toBe(false);
});

test("a plan is generated, checked and adjusted, and a batch migrates by it", async ({ page, visit }) => {
  const { definition } = await instance("order-payment", "SO-2044");
  await visit("operator", `/cockpit/definitions/${definition}`);
  await link(page, "Migrate").click();
  const pairing = page.getByLabel("Ask for another card becomes");
  await expect(pairing).toHaveValue("call-customer");
  await pairing.selectOption("Order paid");
  await expect(page.getByText("The plan has faults.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Migrate 7 instances" })).toBeDisabled();
  await inspect(page, "cockpit-migration");
  await pairing.selectOption("Ask for another card");
  await act(page, "Migrate 7 instances");
  await expect(page.getByText("7 of 7")).toBeVisible();
  await inspect(page, "cockpit-batch");
  expect((await instance("order-payment", "SO-2044")).version).toBe(2);
});

const CONTRACT = `code: CONTRACT
name: Contract
submitters: role('requester')
document: { type: contract }
nodes:
  - key: REVIEW
    type: parallel
    branches:
      - [{ key: LEGAL, name: "${MARKUP}", candidateRule: "user('operator')" }]
      - [{ key: TERMS, guard: "document.months > 12", candidateRule: "role('finance')" }]
`;

test("files are deployed by choosing or dropping them, and routes are drawn", async ({ page, visit, refusals }) => {
  refusals.push(422);
  await visit("admin", "/cockpit/deploy");
  const faulty = { name: "contract.yaml", mimeType: "text/yaml", buffer: Buffer.from(`${CONTRACT}nmae: x\n`) };
  await page.locator("input[type=file]").setInputFiles(faulty);
  await page.getByRole("button", { name: "Deploy 1 file" }).click();
  await expect(page.getByRole("region", { name: "Nothing was deployed" })).toContainText(/line 11.*nmae: x/);
  await inspect(page, "cockpit-deploy");
  const dataTransfer = await page.evaluateHandle(text => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "contract.yaml"));
    return transfer;
  }, CONTRACT);
  await page.getByRole("group", { name: "Drop files" }).dispatchEvent("drop", { dataTransfer });
  await page.getByRole("button", { name: "Deploy 1 file" }).click();
  await link(page, "Contract").click();
  await expect(page.getByRole("region", { name: "Route" })).toContainText(MARKUP);
  await expect(page.getByText("document.months > 12")).toBeVisible();
  await inspect(page, "cockpit-branches");

  await visit("auditor", "/cockpit");
  await link(page, "Purchase order").click();
  await expect(page.getByRole("listitem").filter({ hasText: "manager(requester)" })).toContainText(/\d waiting/);
  await inspect(page, "cockpit-approval");
});

test("a file without a diagram is laid out", async ({ page, visit }) => {
  const drawn = readFileSync("../../../examples/shipment.bpmn", "utf8");
  const form = new FormData();
  form.append("file", new Blob([drawn.replace(/<bpmndi:BPMNDiagram.*BPMNDiagram>/s, "")]), "shipment.bpmn");
  const { definitions } = await api("admin", "POST", "/deployments", form);
  await visit("auditor", `/cockpit/definitions/${definitions[0].id}`);
  await expect(shape(page, "ask")).toBeVisible();
  await expect(page.locator(".djs-connection")).toHaveCount(5);
  await inspect(page, "cockpit-laid-out");
});

test("an auditor only reads, and an approver not even that", async () => {
  const { id, definition } = await instance("goods-receipt", "PO-1004");
  const migration = { source: definition, target: definition };
  for (const [user, method, path, body] of [
    ["supervisor", "GET", "/statistics"],
    ["supervisor", "GET", `/definitions/${definition}`],
    ["supervisor", "GET", `/definitions/${definition}/statistics`],
    ["supervisor", "POST", "/migration-plans", migration],
    ["auditor", "POST", "/migrations", migration],
    ["auditor", "POST", `/definitions/${definition}/suspend`],
    ["auditor", "POST", `/instances/${id}/suspend`],
    ["auditor", "POST", `/instances/${id}/modify`, { startBefore: ["book"] }],
  ] as const) {
    await expect(api(user, method, path, body), path).rejects.toThrow('"status":403');
  }
});
