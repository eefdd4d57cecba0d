import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import { tsImport } from 'tsx/esm/api';
import tseslint from 'typescript-eslint';

// Data flows one way: a folder imports only from those before it.
const layers = [
  'util',
  'model',
  'peers',
  'config',
  'net',
  'capture',
  'discovery',
  'facts',
  'traffic',
  'engine',
  'paths',
  'causes',
  'registry',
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
              regex: `^(\\.\\./)+(${layers.slice(index + 1).join('|')})(/|\\.ts)`,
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

const NO_ICU = {
  selector: 'Identifier[name=/^(Intl|localeCompare|toLocale.*)$/]',
  message: 'It pages in 5 MiB of ICU data, on every node. See src/util/text.ts.',
};

// The engine is handed the registry, and names no path. These three are also a variant, a trait and a device's setting.
const ALSO_PLAIN_WORDS = ['pod', 'dns', 'mtu'];
const { PATH_NAMES } = await tsImport('./src/registry.ts', import.meta.url);
const IS_PATH = ":matches(Identifier[name='path'], MemberExpression[property.name='path'])";
const NO_PATH = [
  `Literal[value=/^(${PATH_NAMES.filter((name) => !ALSO_PLAIN_WORDS.includes(name)).join('|')})$/]`,
  `BinaryExpression:has(> Literal) > ${IS_PATH}`,
  `SwitchStatement > ${IS_PATH}`,
].map((selector) => ({ selector, message: 'The engine names no path. Give Path a field that says this.' }));
const noPathInEngine = { files: ['src/engine/**'], rules: { 'no-restricted-syntax': ['error', NO_ICU, ...NO_PATH] } };

// A replay on any day must give the live verdict. Only the scheduler and the results run on the real clock.
const NO_CLOCK = [
  "MemberExpression[object.name=/^(Date|performance)$/][property.name='now']",
  "NewExpression[callee.name='Date'][arguments.length=0]",
  "MemberExpression[object.name='Math'][property.name='random']",
].map((selector) => ({ selector, message: 'Diagnosis is pure. Use the time that it is handed.' }));
const pureDiagnosis = [
  {
    files: ['src/engine/**'],
    ignores: ['src/engine/{results,schedule}/**'],
    rules: { 'no-restricted-syntax': ['error', NO_ICU, ...NO_PATH, ...NO_CLOCK] },
  },
  {
    // A cause's file has the cause's name, with its underscores.
    files: ['src/**/causes/**', 'src/paths/**/*_*.ts'],
    rules: { 'no-restricted-syntax': ['error', NO_ICU, ...NO_CLOCK] },
  },
];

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
      'no-restricted-syntax': ['error', NO_ICU],
    },
  },
  oneWayImports,
  oneHttpClient,
  noPathInEngine,
  pureDiagnosis,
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
