// The page has no packages of its own, so these come from where ESLint is installed.
const js = require.main.require("@eslint/js");
const globals = require.main.require("globals");

module.exports = [js.configs.recommended, { files: ["**/*.js"], languageOptions: { globals: globals.browser } }];
