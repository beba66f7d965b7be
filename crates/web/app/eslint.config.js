import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "src/api/schema.d.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { ...hooks.configs.flat.recommended, files: ["src/**"] },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: "Users' text stays text." },
        { selector: "MemberExpression[property.name=/^(inner|outer)HTML$/]", message: "Users' text stays text." },
      ],
    },
  },
];
