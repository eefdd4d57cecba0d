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

// esbuild cannot shake CommonJS, and undici's entry point loads fetch, WebSocket, caches, mocks and proxies. We use
// `Client` and `errors`, so the rest is bundled as empty. The entry point makes one CacheStorage as it loads.
const UNDICI_USED = /^\.\/lib\/(core\/|dispatcher\/(client|dispatcher)$)/;
const shakeUndici = {
  name: 'shake-undici',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\.\/lib\/|\/web\// }, ({ path, importer }) =>
      /node_modules[\\/]undici[\\/]/.test(importer) && !UNDICI_USED.test(path)
        ? { path: 'unused', namespace: 'undici' }
        : undefined,
    );
    onLoad({ filter: /^/, namespace: 'undici' }, () => ({ contents: 'exports.CacheStorage = class {};' }));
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
    plugins: [commandsApart, shakeUndici],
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
