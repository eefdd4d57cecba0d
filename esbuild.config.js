import { chmodSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: ['src/cli/main.ts'],
  outfile: process.argv[2] ?? 'dist/pathprobe.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  // node-cron reads import.meta.url, which CommonJS lacks.
  banner: { js: "#!/usr/bin/env node\n'use strict';\nconst __bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
  define: { 'import.meta.url': '__bundleUrl' },
  // A native addon, and optional.
  external: ['raw-socket'],
  // V8 keeps the source text in memory. Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: 'warning',
});
chmodSync('dist/pathprobe.cjs', 0o755);
