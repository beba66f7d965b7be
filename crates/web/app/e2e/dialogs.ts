import type { Locator, Page } from "@playwright/test";
import { expect } from "./harness";

export const MARKUP = "<img src=x onerror=alert(1)>";

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** Opens a button's dialog, fills in its fields by name, does `more`, and confirms it. */
export async function act(
  page: Page,
  name: string,
  fields: Record<string, string> = {},
  more?: (dialog: Locator) => Promise<unknown>,
) {
  await page.getByRole("button", { name, exact: true }).first().click();
  const dialog = page.getByRole("dialog");
  for (const [field, text] of Object.entries(fields)) await dialog.locator(`[name=${field}]`).fill(text);
  await more?.(dialog);
  await dialog.getByRole("button", { name, exact: true }).click();
  await expect(dialog).toHaveCount(0);
}

export const choosePerson = (label: RegExp, id: string) => async (dialog: Locator) => {
  await dialog.getByLabel(label).first().fill(id);
  await dialog
    .page()
    .getByRole("option", { name: `(${id})` })
    .click();
};

export const chooseFile = (name: string, text: string) => (dialog: Locator) =>
  dialog.locator("input[type=file]").setInputFiles({ name, mimeType: "text/html", buffer: Buffer.from(text) });
