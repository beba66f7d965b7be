// The demo has no receiver, so this starts a server with a webhook of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { act } from "./dialogs";
import { BINARY, expect, inspect, test } from "./harness";

const PASSWORD = "only-for-this-test";

test("parked events are discarded and replayed", async ({ page }) => {
  const taken: string[] = [];
  let refuses = true;
  const webhook = createServer((request, response) => {
    if (!refuses) taken.push(String(request.headers["webhook-id"]));
    response.writeHead(refuses ? 422 : 204).end();
  }).listen(0, "127.0.0.1");
  await once(webhook, "listening");
  const cwd = await mkdtemp(join(tmpdir(), "paraf-"));
  const [port, secret] = [(webhook.address() as AddressInfo).port, btoa("x".repeat(24))];
  await writeFile(
    join(cwd, "paraf.toml"),
    `[webhooks.erp]\nurl = "http://127.0.0.1:${port}"\nsecret = "whsec_${secret}"\n`,
  );
  const server = spawn(resolve(BINARY), ["serve", "--listen", "127.0.0.1:0", "--config", "paraf.toml"], {
    cwd,
    env: { ...process.env, PARAF_ADMIN_PASSWORD: PASSWORD },
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    const url = line.replace("Paraf is listening on ", "");
    const post = async (path: string, options: object) =>
      expect(await page.request.post(`${url}/api/v1${path}`, { ...options, headers: { "Paraf-Csrf": "1" } })).toBeOK();
    await post("/session", { data: { login: "admin", password: PASSWORD } });
    const buffer = await readFile("../../../examples/goods-receipt.bpmn");
    await post("/deployments", { multipart: { file: { name: "receipt.bpmn", mimeType: "text/xml", buffer } } });
    await post("/instances", { data: { process: "goods-receipt" } });

    await page.goto(`${url}/operations/receivers`);
    await expect(page.getByRole("row", { name: "paraf.process.started" })).toContainText("422");
    await inspect(page, "operations-receivers");
    await act(page, "Discard");
    await expect(page.getByRole("row", { name: "paraf.process.started" })).toHaveCount(0);
    // The webhook relents only now, or else a retry that falls due could take the button away.
    const replayed = page.waitForResponse("**/replay");
    await page.route("**/replay", route => ((refuses = false), route.continue()));
    await page.getByRole("button", { name: "Replay all" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Replay all" }).click();
    expect((await replayed).status()).toBe(204);
    await expect(page.getByRole("region", { name: "Parked for webhook-erp" })).toHaveCount(0);
    expect(taken).toHaveLength(1);
  } finally {
    server.kill();
    await once(server, "exit");
    webhook.close();
    await rm(cwd, { recursive: true });
  }
});
