import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    locale: "en-GB",
    timezoneId: "Asia/Jakarta",
    viewport: { width: 1360, height: 860 },
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath:
        process.env.PARAF_CHROMIUM ?? execSync("command -v chromium || command -v google-chrome").toString().trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
