import { expect, inspect, test, withDemo } from "./harness";

withDemo();

test("a link is followed after signing in, and scripts cannot read the session", async ({ page, visit, refusals }) => {
  await visit(null, "/requests?state=pending");
  await expect(page.getByRole("heading", { name: "Sign in to Paraf" })).toBeVisible();
  await inspect(page, "sign-in");
  await page.getByRole("textbox", { name: "User" }).fill("buyer");
  await page.getByRole("textbox", { name: "Password" }).fill("not the password");
  refusals.push(401);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("missing or wrong");
  await page.getByRole("textbox", { name: "Password" }).fill("paraf-demo");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Buyer", exact: true })).toBeVisible();
  expect(page.url()).toContain("/requests?state=pending");
  expect(await page.evaluate(() => document.cookie)).toBe("");

  await page.getByRole("button", { name: "Buyer", exact: true }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Paraf" })).toBeVisible();
});

test("the theme that was chosen stays", async ({ page, visit }) => {
  await visit("buyer", "/");
  await page.getByRole("button", { name: "Buyer", exact: true }).click();
  await page.getByRole("menuitem", { name: "Dark" }).click();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", "dark");
});

test("the inbox needs under 300 KB of script, under a policy that runs no other", async ({ page, visit }) => {
  const policy = page
    .waitForResponse(response => response.url().endsWith("/tasks"))
    .then(reply => reply.headerValue("content-security-policy"));
  await visit("supervisor", "/tasks");
  await expect(page.getByText("PO-1001")).toBeVisible();
  const scripts = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith(".js"))
      .map(it => it.encodedBodySize),
  );
  const bytes = scripts.reduce((sum, size) => sum + size);
  console.log(`The inbox loads ${bytes} bytes of compressed script.`);
  expect(bytes).toBeLessThan(300_000);
  expect(await policy).toContain("script-src 'self';");
  expect(await policy).not.toContain("unsafe");
});
