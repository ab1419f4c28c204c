import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "reports/html/vendor/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["reports/html/**"],
    languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
    rules: {
      // Names from a capture must reach the page as text, never as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    files: ["tests/**", "bench/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
