import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The server sends assets as they are, and says that they are compressed. */
const compress: Plugin = {
  name: "compress",
  writeBundle({ dir = "dist" }) {
    for (const file of readdirSync(join(dir, "assets")).map(name => join(dir, "assets", name))) {
      writeFileSync(file, gzipSync(readFileSync(file), { level: 9 }));
    }
  },
};

export default defineConfig({
  plugins: [compress],
  logLevel: "error",
  html: { cspNonce: "NONCE" },
  build: { reportCompressedSize: false, chunkSizeWarningLimit: 1500, modulePreload: { polyfill: false } },
  server: { proxy: { "/api": process.env.PARAF_URL ?? "http://127.0.0.1:8080" } },
});
