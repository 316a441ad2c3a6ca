import css from "@eslint/css";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/dist/", "**/bundled/", ".venv/", ".tools/", ".wine/", "build/", "**/*.d.ts"] },
  { files: ["**/*.{js,mjs,ts}"], extends: [js.configs.recommended] },
  {
    files: ["editors/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  { files: ["pi_lsp/**/*.ts"], extends: [typescript.configs.recommended] },
  // A page's scripts are joined into one, and tsc checks the names that they share.
  {
    files: ["pi_lsp/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  {
    files: ["pi_lsp/**/*.css"],
    language: "css/css",
    extends: [css.configs.recommended],
    rules: {
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }], // VS Code sets them
      "css/use-baseline": ["error", { available: "newly" }],
    },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
);
