// Finds the links to the repository's own pages and files that lead nowhere.
import { posix } from 'node:path';

/** What a check needs to know of the repository. Paths start at its root. */
export interface Repository {
  exists(path: string): boolean;
  text(path: string): string;
}

const withoutCodeBlocks = (page: string) => page.replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them. A repeated heading gets a number. */
export function anchorsOf(page: string): string[] {
  const slugs = [...withoutCodeBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\d_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

/** A page's Markdown links, and in any file the mentions of `docs/NAME.md`. An anchor that is computed is left off. */
function linksIn(file: string, text: string): string[] {
  const mentions = [...text.matchAll(/(?<![\w/-])docs\/[\w-]+\.md(#[\w-]+)?/g)].map(([link]) => link);
  if (!file.endsWith('.md')) return mentions;
  const prose = withoutCodeBlocks(text).replace(/`[^`\n]*`/g, '');
  const links = [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)/g)]
    .map(([, link]) => link)
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => (link.startsWith('#') ? file + link : posix.join(posix.dirname(file), link)));
  return [...mentions, ...links];
}

export function deadLinks(files: string[], repository: Repository): string[] {
  const leadsSomewhere = (link: string) => {
    const [path, anchor] = link.split('#');
    return repository.exists(path) && (anchor === undefined || anchorsOf(repository.text(path)).includes(anchor));
  };
  return files.flatMap((file) =>
    [...new Set(linksIn(file, repository.text(file)))]
      .filter((link) => !leadsSomewhere(link))
      .map((link) => `${file}: ${link}`),
  );
}
