import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';

const BUNDLE = process.argv[2] ?? 'dist/pathprobe.cjs';

const {
  outputFiles: [bundle],
} = await build({
  entryPoints: ['src/cli/main.ts'],
  outfile: BUNDLE,
  write: false,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  // node-cron reads import.meta.url, which CommonJS lacks.
  banner: {
    js: "#!/usr/bin/env node\n'use strict';\nconst __bundleUrl = require('node:url').pathToFileURL(__filename).href;",
  },
  define: { 'import.meta.url': '__bundleUrl' },
  // Native addons, and optional.
  external: ['raw-socket', 'koffi'],
  // V8 keeps the source text in memory. Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: 'warning',
});

// Replaced in one step, since tests may be running the old one.
mkdirSync(dirname(BUNDLE), { recursive: true });
writeFileSync(`${BUNDLE}.${process.pid}`, bundle.contents, { mode: 0o755 });
renameSync(`${BUNDLE}.${process.pid}`, BUNDLE);
