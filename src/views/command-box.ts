import { html, type Markup } from './html.ts';

const COMMENT_MARK = '  # ';
/** Quoted text and escapes are matched too, so that a mark inside them is passed over. */
const QUOTED_OR_MARK = /'[^']*'|"(?:\\.|[^"\\])*"|\\.| {2}# /g;

/** The button copies the command without its comment, which an interactive zsh would take for arguments. */
export function commandBox(line: string): Markup {
  const mark = [...line.matchAll(QUOTED_OR_MARK)].find(([match]) => match === COMMENT_MARK);
  const end = mark?.index ?? line.length;
  const comment = line.slice(end).trimStart();
  const tone = comment.startsWith('# CHANGES ') ? 'changes' : 'soft';
  return html`<div class="command"><pre><code>${line.slice(0, end)}</code>\
${comment !== '' && html`<span class="${tone}">${comment}</span>`}</pre>\
<button type="button">Copy</button></div>`;
}
