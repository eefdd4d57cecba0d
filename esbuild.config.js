// V8 keeps a program's source text in memory, so the agent's bundle holds nothing but the agent. It is the entry point,
// and loads the bundle beside it for every other command.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

const ENTRY = process.argv[2] ?? 'dist/pathprobe.cjs';
const COMMANDS = 'commands.cjs';

const commandsApart = {
  name: 'commands-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/commands\.ts$/ }, ({ importer }) =>
      /cli[\\/]main\.ts$/.test(importer) ? { path: `./${COMMANDS}`, external: true } : undefined,
    ),
};

// esbuild cannot shake CommonJS, so what a package loads and we never use is bundled as empty.
const UNUSED = {
  // Fetch, WebSocket, caches, mocks and proxies. Without its parser for SIMD, it takes the one that runs everywhere.
  undici: /^\.\/lib\/(?!core\/|dispatcher\/(client|dispatcher)$)|\/web\/|llhttp_simd/,
  'prom-client': /^\.\/lib\/(summary|pushgateway|defaultMetrics)$/,
};
/** undici's entry point makes one CacheStorage as it loads. */
const EMPTY = 'exports.CacheStorage = class {};';
const packageOf = (file) => /.*node_modules[\\/]([^\\/]+)/.exec(file)?.[1];
const shakePackages = {
  name: 'shake-packages',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, ({ path, importer }) =>
      UNUSED[packageOf(importer)]?.test(path) ? { path: 'unused', namespace: 'unused' } : undefined,
    );
    onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: EMPTY }));
  },
};

// Few agents ever speak HTTP/2, so undici's function for it loads Node's module only when it is called.
const http2OnDemand = {
  name: 'http2-on-demand',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\/client-h2\.js$/, namespace: 'file' }, ({ path, resolveDir }) => ({
      path,
      namespace: 'on-demand',
      pluginData: resolveDir,
    }));
    onLoad({ filter: /^/, namespace: 'on-demand' }, ({ path, pluginData }) => ({
      contents: `module.exports = (...args) => require('${path}')(...args);`,
      resolveDir: pluginData,
    }));
  },
};

async function bundle(source, outfile) {
  const { outputFiles } = await build({
    entryPoints: [source],
    outfile,
    write: false,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    // Else the commands' bundle would come through Node's loader of ES modules.
    supported: { 'dynamic-import': false },
    // node-cron reads import.meta.url, which CommonJS lacks.
    banner: {
      js: "#!/usr/bin/env node\n'use strict';\nconst __bundleUrl = require('node:url').pathToFileURL(__filename).href;",
    },
    define: { 'import.meta.url': '__bundleUrl' },
    // Native addons, and optional.
    external: ['raw-socket', 'koffi'],
    plugins: [commandsApart, shakePackages, http2OnDemand],
    // Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    logLevel: 'warning',
  });
  // Replaced in one step, since tests may be running the old one.
  writeFileSync(`${outfile}.${process.pid}`, outputFiles[0].contents, { mode: 0o755 });
  renameSync(`${outfile}.${process.pid}`, outfile);
}

mkdirSync(dirname(ENTRY), { recursive: true });
await Promise.all([bundle('src/cli/main.ts', ENTRY), bundle('src/cli/commands.ts', join(dirname(ENTRY), COMMANDS))]);
