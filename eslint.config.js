import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Data flows one way: a folder imports only from those before it.
const layers = [
  'util',
  'model',
  'peers',
  'config',
  'net',
  'discovery',
  'probes',
  'facts',
  'trace',
  'history',
  'notify',
  'recording',
  'views',
  'server',
  'agent',
  'demo',
  'cli',
];

const oneWayImports = layers
  .slice(0, -1)
  .map((layer, index) => ({
    files: [`src/${layer}/**`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: `^(\\.\\./)+(${layers.slice(index + 1).join('|')})/`,
              message: `src/${layer} may import only from the layers before it.`,
            },
          ],
        },
      ],
    },
  }));

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Identifier[name=/^(Intl|localeCompare|toLocale.*)$/]',
          message: 'It pages in 5 MiB of ICU data, on every node. See src/util/text.ts.',
        },
      ],
    },
  },
  oneWayImports,
  {
    files: ['test/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'CallExpression[arguments.length=1] > .callee[object.name="assert"][property.name="ok"]',
          message: 'Give it a message. Without one, Node searches the source for it, and under tsx that never ends.',
        },
      ],
    },
  },
);
