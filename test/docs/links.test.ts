import { existsSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inRepo, repoText } from '../manifests/helm.ts';
import { deadLinks } from './links.ts';

const filesUnder = (folder: string) =>
  readdirSync(inRepo(folder), { recursive: true, encoding: 'utf8' })
    .map((file) => `${folder}/${file}`)
    .filter((file) => statSync(inRepo(file)).isFile() && !file.endsWith('.png'));

test('every link in the README, the docs, the source, the chart and the alerts leads somewhere', () => {
  const files = ['README.md', ...['docs', 'src', 'manifests'].flatMap(filesUnder)];
  expect(deadLinks(files, { exists: (path) => existsSync(inRepo(path)), text: repoText })).toEqual([]);
});

test('a missing file or heading is found, in a page or in any other file', () => {
  const files = {
    'README.md': '[a](docs/a.md#whats-in-dns_pair) [b](docs/b.md) [web](https://example.com/docs/c.md) `[x](y)`',
    'docs/a.md': [
      "## What's in `dns_pair`?",
      '## Twice\n## Twice',
      '```sh\n# comment\n```',
      '[up](../README.md) [second](#twice-1) [third](#twice-2) [code](#comment) ![picture](page.png)',
    ].join('\n'),
    'alerts.yaml': 'url: docs/a.md#twice\nurl: docs/a.md#{{ $labels.cause }}\nurl: docs/a.md#gone',
  };
  expect(deadLinks(Object.keys(files), { exists: (path) => path in files, text: (path) => files[path] })).toEqual([
    'README.md: docs/b.md',
    'docs/a.md: docs/a.md#twice-2',
    'docs/a.md: docs/a.md#comment',
    'docs/a.md: docs/page.png',
    'alerts.yaml: docs/a.md#gone',
  ]);
});
