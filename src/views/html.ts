import { hash32 } from '../util/hash.ts';
import { safe } from './words.ts';

/** Text that is already markup. Anything else that goes into `html` is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === undefined) return '';
  return safe(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (parts: TemplateStringsArray, ...contents: Content[]): Markup =>
  new Markup(parts.map((part, index) => part + render(contents[index])).join(''));

/** By its id a refresh finds a thing again, to keep it in place, in focus, and open or shut. */
export const idOf = (key: string): string => `i${hash32(key)}`;

export const foldable = (key: string, classes: string, open: boolean, title: Content, body: Content): Markup =>
  html`<details id="${idOf(key)}" class="${classes}"${open && html` open`}>\
<summary><h2>${title}</h2></summary>${body}</details>`;
