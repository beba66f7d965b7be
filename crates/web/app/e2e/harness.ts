// Each file of tests gets a demo of its own. A test fails on any error in the console.

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export { expect };

export const BINARY = process.env.PARAF_BINARY ?? "../../../target/debug/paraf";
const PASSWORD = "paraf-demo";
const PHONE = { width: 390, height: 844 };

let url: string;

export function withDemo() {
  let demo;
  test.beforeAll(async () => {
    demo = spawn(BINARY, ["demo", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
    const [line] = await Promise.race([once(createInterface(demo.stdout), "line"), once(demo, "exit")]);
    expect(line, "the demo starts").toEqual(expect.any(String));
    url = line.replace("Paraf is listening on ", "");
  });
  test.afterAll(async () => {
    demo.kill();
    await once(demo, "exit");
  });
}

/** Calls the API beside the browser, and gives the reply. */
export async function api(user: string, method: string, path: string, body?) {
  const headers = { Authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}` };
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers,
    body: body instanceof FormData ? body : JSON.stringify(body),
  });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

export const test = base.extend<{ refusals: number[]; visit: (user: string | null, path: string) => Promise<void> }>({
  /** The browser logs each reply with an error status. A test pushes those that it provokes. */
  refusals: [
    async ({ page }, use) => {
      const [errors, refusals]: [string[], number[]] = [[], []];
      page.on(
        "console",
        message => void (message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`)),
      );
      page.on("pageerror", error => errors.push(String(error.stack)));
      await use(refusals);
      expect(errors.filter(error => !refusals.some(status => error.includes(`a status of ${status}`)))).toEqual([]);
    },
    { auto: true },
  ],
  /** Opens a page as a user, or as nobody. */
  visit: async ({ page }, use) => {
    await use(async (login, path) => {
      await page.goto("about:blank");
      await page.context().clearCookies();
      const signIn = { data: { login, password: PASSWORD }, headers: { "Paraf-Csrf": "1" } };
      if (login) await expect(await page.request.post(`${url}/api/v1/session`, signIn)).toBeOK();
      await page.goto(url + path);
    });
  },
});

/** Checks what is on screen with axe: light on a desktop, and dark on a phone. PARAF_SCREENSHOTS names a folder for both. */
export async function inspect(page: Page, name: string) {
  const desktop = page.viewportSize()!;
  for (const [size, viewport, colorScheme] of [
    ["phone", PHONE, "dark"],
    ["desktop", desktop, "light"],
  ] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute("data-mantine-color-scheme", colorScheme);
    await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
    await page.waitForFunction(() => document.getAnimations().every(animation => animation.playState !== "running"));
    if (process.env.PARAF_SCREENSHOTS)
      await page.screenshot({ path: `${process.env.PARAF_SCREENSHOTS}/${name}-${size}.png`, fullPage: true });
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect
      .soft(
        serious.flatMap(({ id, nodes }) => nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`)),
        `${name}, ${size}`,
      )
      .toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `width of ${name}`)
      .toBeLessThanOrEqual(viewport.width);
  }
}
