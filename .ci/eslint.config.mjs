// `.ci/run` copies this beside the packages that it imports.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "tests/fixtures/"] },
  js.configs.recommended,
  { files: ["**/*.cjs", "**/*.mjs"], languageOptions: { globals: globals.node } },
  // The page joins these into one script, so each uses names of the others.
  {
    files: ["src/report/html/script/"].map((it) => `${it}*.js`),
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
    languageOptions: { sourceType: "script" },
  },
];
