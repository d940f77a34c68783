// For every JavaScript file of the project. Paths count from its root, where tests/lint.sh runs.
import js from '@eslint/js';
import globals from 'globals';

const page = 'server/admin/page/**';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { ignores: [page], languageOptions: { globals: globals.node } },
  { files: [page, 'tests/admin/**'], languageOptions: { globals: globals.browser } },
];
