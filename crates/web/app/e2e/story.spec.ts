import { act, region } from "./dialogs";
import { expect, inspect, test, withDemo } from "./harness";

withDemo();

test("a newcomer follows an order from submission to execution by switching users", async ({ page, visit }) => {
  const go = (section: string) =>
    page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: section }).click();
  async function become(name: string) {
    await page.getByRole("banner").getByRole("button").last().click();
    await page.getByRole("menuitem", { name, exact: true }).click();
    await expect(page.getByRole("banner")).toContainText(name);
  }

  await visit(null, "/");
  await page.getByRole("button", { name: /^Buyer/ }).click();
  await go("New");
  await page.getByRole("link", { name: /Purchase order/ }).click();
  await page.getByLabel("Document number").fill("PO-2001");
  await page.getByLabel("What it is for").fill("Bicycle racks");
  await page.getByLabel("Vendor").fill("Metalwork supplier");
  await page.getByLabel("Cost centre").selectOption("CC-100");
  await page.getByLabel("Currency").selectOption("EUR");
  await page.getByLabel("Total").fill("1480.50");
  await page.getByRole("button", { name: "Submit", exact: true }).click();
  await expect(region(page, "Route")).toContainText("Waiting for Supervisor");

  for (const approver of ["Supervisor", "Budget owner"]) {
    await become(approver);
    await go("Inbox");
    await page.getByRole("link", { name: "Bicycle racks" }).click();
    await act(page, "Approve");
  }

  await become("Operator");
  await go("Requests");
  await page.getByRole("link", { name: /PO-2001|Bicycle racks/ }).click();
  await act(page, "Execute by hand", { reason: "Sent by mail." }, dialog => dialog.getByRole("checkbox").check());
  await act(page, "Report as done");

  await become("Buyer");
  await expect(region(page, "Execution")).toContainText("It has been executed.");
  await inspect(page, "story-executed");
});
