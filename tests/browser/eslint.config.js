import js from "@eslint/js";
import globals from "globals";

// Tests run in Node, and hand functions to the page. `wasm_bindgen` is defined by the app's glue.
export default [js.configs.recommended, { languageOptions: { globals: { ...globals.node, ...globals.browser, wasm_bindgen: "readonly" } } }];
