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

// src/net/http.ts is the one HTTP client. The servers stay on Node's own modules.
const ONE_CLIENT = 'Send requests through src/net/http.ts.';
const oneHttpClient = {
  files: ['src/**'],
  ignores: ['src/net/http.ts'],
  rules: {
    'no-restricted-globals': ['error', { name: 'fetch', message: ONE_CLIENT }],
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: '^undici(/|$)', message: ONE_CLIENT },
          {
            regex: '^(node:)?http[s2]?$',
            allowImportNames: ['createServer'],
            allowTypeImports: true,
            message: ONE_CLIENT,
          },
        ],
      },
    ],
  },
};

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
  oneHttpClient,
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
