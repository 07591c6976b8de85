import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { ignores: ["harness/core/templates/page/**"], languageOptions: { globals: globals.node } },
  { files: ["harness/core/templates/page/**/*.js", ".ci/*.test.js"], languageOptions: { globals: globals.browser } },
];
