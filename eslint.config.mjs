import js from "@eslint/js";

const fromNode = ["AbortSignal", "Blob", "FormData", "URL", "btoa", "fetch", "process"];

export default [
  { ignores: ["target/", "crates/web/"] },
  js.configs.recommended,
  {
    files: ["crates/cli/tests/clients/javascript/*.mjs"],
    languageOptions: { globals: Object.fromEntries(fromNode.map(name => [name, "readonly"])) },
  },
];
