import type { Page } from "@playwright/test";
import { readJson, writeJson } from "../src/api/json";
import { changesTo } from "../src/forms/changes";
import { api, expect, inspect, test, withDemo } from "./harness";

withDemo();

const MARKUP = "<img src=x onerror=alert(1)>";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();

async function finish(page: Page, button: string) {
  await press(page, button);
  await page.waitForURL(/\/tasks$/);
}

async function taskOf(key: string) {
  const { items } = await api("buyer", "GET", "/tasks");
  return items.find(task => task.instance?.businessKey === key);
}

const variablesOf = async task => (await api("operator", "GET", `/instances/${task.instance.id}`)).variables;

test("a Camunda Form changes only what was edited, and keeps what it does not show", () => {
  const known = readJson(
    '{"vendor": {"name": "A", "iban": "X", "rate": 0.10}, "lines": [{"n": 1, "id": "a"}, {"n": 2, "id": "b"}]}',
  );
  for (const [submitted, sent] of [
    [{ vendor: { name: "A", rate: 0.1 }, lines: [{ n: 1 }, { n: 2 }] }, "{}"],
    [{ vendor: { name: "B", rate: 0.1 }, note: null }, '{"vendor":{"name":"B","iban":"X","rate":0.10},"note":null}'],
    [{ lines: [{ n: 2 }] }, '{"lines":[{"n":2,"id":"b"}]}'],
    [{ lines: [{ n: 1 }, { n: 3 }] }, '{"lines":[{"n":1,"id":"a"},{"n":3,"id":"b"}]}'],
  ]) {
    expect(writeJson(changesTo(known, submitted))).toBe(sent);
  }
});

test("Camunda Forms start a process and complete its task", async ({ page, visit }) => {
  await visit("buyer", "/new/process/new-vendor");
  await page.getByLabel("Reference").fill("V-1");
  await page.getByRole("textbox", { name: "Vendor" }).fill(MARKUP);
  await page.getByLabel("Orders a year").fill("4");
  await inspect(page, "forms-start-camunda");
  await finish(page, "Start");

  const task = await taskOf("V-1");
  await visit("buyer", `/tasks/${task.id}`);
  await expect(page.getByRole("textbox", { name: "Vendor" })).toHaveValue(MARKUP);
  await press(page, "Claim");
  await press(page, "Release");
  await expect(page.getByText("Nobody yet")).toBeVisible();
  await press(page, "Complete");
  await expect(page.getByText("Field is required.")).toBeVisible();
  await inspect(page, "forms-task-camunda");
  await page.getByLabel("They are in the trade register").check();
  await page.getByRole("radio", { name: "Low" }).check();
  await finish(page, "Complete");
  expect(await variablesOf(task)).toMatchObject({ vendor: MARKUP, ordersPerYear: 4, registered: true, risk: "low" });
});

test("generated fields keep their types and constraints", async ({ page, visit, refusals }) => {
  refusals.push(422);
  await visit("buyer", "/new/process/goods-return");
  await page.getByLabel("Item").fill(MARKUP);
  await press(page, "Start");
  await expect(page.getByLabel("Order number")).toHaveAccessibleDescription("This is required.");
  await page.getByLabel("Order number").fill("PO-77");
  await page.getByLabel("Why it goes back").selectOption("It is not what was ordered");
  await finish(page, "Start");

  const task = await taskOf("PO-77");
  await visit("buyer", `/tasks/${task.id}`);
  await expect(page.getByText(MARKUP)).toBeVisible();
  await page.getByLabel("Parcels").fill("100");
  await page.getByLabel("Day of the pickup").fill("2031-03-02");
  await press(page, "Complete");
  await expect(page.getByLabel("Parcels")).toHaveAccessibleDescription("Enter less than 100.");
  await inspect(page, "forms-task-generated");
  await page.getByLabel("Parcels").fill("3");
  await finish(page, "Complete");
  const pickup = expect.stringMatching(/^2031-03-02/);
  expect(await variablesOf(task)).toEqual({ item: MARKUP, cause: "wrong", parcels: 3, pickup, replace: false });
});

test("any other form key gives a link and plain variables", async ({ page, visit }) => {
  await visit("buyer", "/new/process/contract-renewal");
  await expect(page.getByRole("link", { name: "https://erp.example.com/contracts" })).toBeVisible();
  await page.getByLabel("Reference").fill("C-1");
  await press(page, "Add a variable");
  await page.getByRole("textbox", { name: "Name" }).fill("months");
  await page.getByLabel("Type").selectOption("Number");
  await press(page, "Add a variable");
  await page.getByLabel("Months").fill("24");
  await finish(page, "Start");
  expect(await variablesOf(await taskOf("C-1"))).toEqual({ months: 24 });

  const task = await taskOf("C-310");
  await visit("buyer", `/tasks/${task.id}`);
  await page.getByLabel("Renew").selectOption("Yes");
  await inspect(page, "forms-task-plain");
  await finish(page, "Complete");
  expect(await variablesOf(task)).toEqual({ vendor: "Catering supplier", months: 12, renew: true });
});

test("a case's task is completed with a note", async ({ page, visit }) => {
  const task = (await api("buyer", "GET", "/tasks")).items.find(task => task.case);
  await visit("buyer", `/tasks/${task.id}`);
  await page.getByLabel("Note").fill("No filter came.");
  await inspect(page, "forms-task-case");
  await finish(page, "Complete");
  expect(JSON.stringify(await api("finance", "GET", `/cases/${task.case}/audit`))).toContain("No filter came.");
});

test("forms are deployed through the API, and are closed to outsiders", async () => {
  const deploy = (content: string) => {
    const files = new FormData();
    files.append("file", new Blob([content]), "empty.form");
    return api("admin", "POST", "/deployments", files);
  };
  await deploy('{ "id": "empty", "components": [] }');
  await expect(deploy("not a form")).rejects.toThrow("INVALID_DEFINITION");

  expect(await api("auditor", "GET", "/offerings")).toEqual([]);
  const { definition } = (await api("buyer", "GET", "/offerings")).find(it => it.definition.key === "new-vendor");
  for (const path of [`/tasks/${(await taskOf("V-2041")).id}/form`, `/definitions/${definition.id}/form`])
    for (const method of ["GET", "POST"])
      await expect(api("it-buyer", method, path), `${method} ${path}`).rejects.toThrow(/NOT_PERMITTED|NOT_FOUND/);
});
