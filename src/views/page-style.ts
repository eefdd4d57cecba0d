export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --ink: #18202b; --soft: #586373; --line: #e0e4ea; --link: #0b5cad;
  --good: #17754a; --calm: #b4e2c8; --warn: #925600; --patchy: #f0a426; --unwell: #fdebc3; --bad: #c2242f;
  --time0: #dcebfa; --time1: #b5d3f2; --time2: #7fb0e6; --time3: #2f6db8; --time4: #3b1f7a;
}
@media (prefers-color-scheme: dark) { :root {
  --page: #0f1318; --card: #191f27; --ink: #e6eaef; --soft: #9aa5b3; --line: #2b3440; --link: #7db8f5;
  --good: #68d6a0; --calm: #24563f; --warn: #f0b44c; --patchy: #d9921a; --unwell: #4d3a16; --bad: #ff8085;
  --time0: #22344a; --time1: #27496f; --time2: #2f649f; --time3: #7db8f5; --time4: #e2d2ff;
} }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
html { overflow-anchor: none; scrollbar-gutter: stable; }
body { margin: 0; padding-bottom: 72px; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
body > nav, main { max-width: 1180px; margin: 0 auto; padding: 0 20px; }
a { color: var(--link); }
nav { display: flex; flex-wrap: wrap; gap: 0 22px; align-items: center; }
nav a { color: var(--soft); text-decoration: none; }
nav a:hover, nav a[aria-current] { color: var(--ink); }
body > nav { box-shadow: 0 1px var(--line); }
body > nav b { margin-right: auto; font-size: 17px; }
body > nav a { padding: 13px 0; }
body > nav a[aria-current] { box-shadow: 0 2px var(--link); }
#choices { gap: 6px 24px; margin: 12px 0 8px; font-size: 14px; }
#choices div { display: flex; align-items: center; }
#choices span { margin-right: 8px; color: var(--soft); }
[data-parameter] { padding: 2px; border-radius: 8px; background: var(--page); }
#choices a { padding: 4px 11px; border-radius: 6px; white-space: nowrap; }
#choices a[aria-current] { background: var(--ink); color: var(--card); }
a.node { color: inherit; text-decoration-color: var(--link); text-underline-offset: 2px; }
a.node:hover, h2 a.node { color: var(--link); }
#trouble { position: fixed; inset: auto 0 0; z-index: 2; pointer-events: none; user-select: none; margin: 0; padding: 8px 20px; background: var(--warn); color: var(--card); font-weight: 600; text-align: center; }
body.stale { --good: var(--soft); --calm: var(--line); }
body.stale header { --tone: var(--soft); }
h1 { display: flex; gap: 8px; align-items: center; margin: 0; font-size: 24px; }
h1 span::first-letter, header p::first-letter, .subject::first-letter { text-transform: uppercase; }
h2 { margin: 0; font-size: 16px; }
h3 { margin: 12px 0 4px; font-size: 14px; }
p, ul { margin: 6px 0; }
ul { padding-left: 20px; }
.checks li { margin-top: 6px; }
code { font: 13px ui-monospace, monospace; }
header { margin: 24px 0 16px; }
section, main > details { margin-bottom: 12px; padding: 14px 18px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
summary { position: relative; padding-right: 22px; list-style: none; cursor: pointer; }
summary::-webkit-details-marker { display: none; }
summary::after { content: ''; position: absolute; top: 6px; right: 3px; padding: 3px; border: solid var(--soft); border-width: 0 2px 2px 0; rotate: 45deg; }
[open] > summary::after { top: 10px; rotate: 225deg; }
.checks h2 { display: flex; flex-wrap: wrap; gap: 0 14px; align-items: baseline; }
.checks h2 > span { font-size: 14px; }
.failing, .critical, header.silent, .red { --tone: var(--bad); }
.warning, .unknown, .note, .yellow { --tone: var(--warn); }
.ok, .green { --tone: var(--good); }
.history, .outage, .dim { --tone: var(--soft); }
.soft, small, .legend, .reason { color: var(--soft); font-weight: 400; }
.legend, .reason { font-size: 13px; }
.badge { margin-right: 4px; padding: 3px 9px; border-radius: 6px; background: var(--tone); color: var(--card); font-size: 12px; font-weight: 700; letter-spacing: .03em; text-transform: uppercase; vertical-align: .1em; white-space: nowrap; }
h1 .badge { flex: none; width: 7em; padding: 4px 0; font-size: 15px; text-align: center; }
main > .finding, main > .note { border-left: 4px solid var(--tone); }
.title { margin-right: 4px; font-weight: 700; }
.finding .title { font-size: 18px; }
.title + code { padding: 2px 6px; border-radius: 5px; background: var(--page); color: var(--soft); }
.subject { display: block; margin-top: 3px; color: var(--soft); font-size: 14px; font-weight: 400; }
.finding ul { font-size: 14px; }
.state { color: var(--tone); font-size: 14px; font-weight: 600; }
.state::before { content: ''; display: inline-block; margin-right: 6px; padding: 4px; border-radius: 50%; background: var(--tone); vertical-align: 1px; }
#summary { margin: 16px 0 10px; }
#paths { display: grid; grid-template-columns: repeat(5, 1fr); gap: 12px; margin-bottom: 12px; }
#paths section { display: flex; flex-direction: column; margin: 0; padding: 12px 14px; }
#paths .red, #paths .yellow { border-color: var(--tone); }
#paths h2 { margin-bottom: 2px; font-size: 15px; }
#paths code { color: var(--soft); font-size: 11px; white-space: nowrap; }
#paths p, .others p { margin: 3px 0 0; font-size: 13px; }
.figures { margin-top: auto; padding-top: 8px; }
.figures b { display: block; font-size: 19px; }
.figures .graph { display: block; width: 100%; height: 36px; margin: 6px 0 0; }
.others { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr)); gap: 10px 24px; margin-top: 10px; }
.others code, tr.path code { margin-right: 6px; color: var(--ink); font-weight: 700; }
.graph { flex: none; width: 130px; height: 18px; margin: 0 10px; overflow: visible; border-bottom: 1px solid var(--line); }
.took { fill: none; stroke: var(--link); stroke-width: 1.5; stroke-linejoin: round; }
.yellow > .took { stroke: var(--warn); }
.fail { fill: var(--bad); }
.uncounted .fail { fill: var(--soft); }
svg path, .cell { vector-effect: non-scaling-stroke; }
pre { margin: 5px 0; padding: 6px 10px; background: var(--page); border-radius: 6px; font: 13px/1.4 ui-monospace, monospace; white-space: pre-wrap; }
.command { display: flex; gap: 6px; align-items: flex-start; }
.command pre { flex: 1; min-width: 0; margin: 3px 0; }
.command code { font: inherit; }
.command span { display: block; }
.command .changes { color: var(--warn); font-weight: 700; }
.command button { flex: none; width: 68px; height: 30px; margin-top: 3px; padding: 0; border: 1px solid var(--line); border-radius: 6px; background: var(--card); color: var(--link); font: 13px system-ui, sans-serif; cursor: pointer; user-select: none; }
table { width: 100%; margin-top: 8px; border-collapse: collapse; table-layout: fixed; font-size: 14px; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-size: 13px; font-weight: 400; text-align: left; }
th.over { width: 90px; } th.result { width: 290px; }
th, td { padding: 4px 8px 4px 0; vertical-align: top; }
tr.path th { padding-top: 10px; border-top: 1px solid var(--line); }
tr.why td { padding: 0 0 4px 16px; color: var(--soft); font-size: 13px; }
td div { display: flex; align-items: center; }
td b { flex: none; width: 42px; font-weight: 400; text-align: right; }
td b.bad { color: var(--bad); font-weight: 700; }
.sideways { display: none; }
.scroll { overflow-x: auto; }
.map { display: grid; grid-template-columns: auto 1fr; min-width: min-content; }
.map, .key svg { font-size: 12px; fill: var(--ink); }
.map svg { display: block; overflow: visible; }
.map .cut { overflow: hidden; }
.map .flat + .upright { display: none; }
.rows, .corner { position: sticky; left: 0; z-index: 1; background: var(--card); }
.corner { display: flex; justify-content: end; align-items: end; padding: 0 6px 2px 0; font-size: 11px; text-align: right; white-space: nowrap; }
.map text, .key text { dominant-baseline: central; }
.rows .name { text-anchor: end; }
.flat .name, .flat .shared, .figure { text-anchor: middle; }
.map a:hover text { fill: var(--link); text-decoration: underline; }
.map a { text-decoration: none; }
.zone { fill: var(--soft); font-size: 11px; font-weight: 700; }
.suspect { fill: var(--bad); font-weight: 700; }
.figure { pointer-events: none; }
.inverse { fill: var(--card); } .tick { fill: var(--good); } .cross { font-size: 15px; font-weight: 700; }
.time0 { fill: var(--time0); } .time1 { fill: var(--time1); } .time2 { fill: var(--time2); }
.time3 { fill: var(--time3); } .time4 { fill: var(--time4); }
.blank, .track { fill: var(--page); } .gap { fill: var(--card); }
.key .blank { stroke: var(--line); }
.seams { stroke: var(--card); stroke-width: 2; }
.up { fill: var(--calm); } .unwell { fill: var(--unwell); } .patchy, .slow { fill: var(--patchy); } .down { fill: var(--bad); }
.band { fill: var(--bad); opacity: .25; }
svg .silent { stroke: var(--soft); stroke-dasharray: 1 4; opacity: .6; }
.cell { fill: transparent; }
.cell:hover { stroke: var(--ink); stroke-width: 1.5; }
.mark { fill: var(--tone); }
.witnesses { fill: var(--tone); opacity: .6; }
.mark.witness { fill: none; stroke: var(--tone); stroke-width: 1.3; }
#tip { position: absolute; z-index: 2; width: max-content; max-width: min(340px, 100vw - 32px); padding: 8px 12px; border-radius: 8px; background: var(--ink); color: var(--card); font-size: 13px; pointer-events: none; }
#tip span { display: block; white-space: pre-line; }
#tip span::first-line { font-weight: 700; }
#tip a { display: block; padding: 8px 0 4px; color: inherit; pointer-events: auto; }
.key { display: flex; flex-wrap: wrap; gap: 4px 18px; margin: 14px 0 4px; color: var(--soft); font-size: 13px; }
.key svg { margin-right: 6px; vertical-align: -3px; overflow: visible; }
#words { font-size: 14px; }
#words > p { margin: 12px 0 0; }
.nodes { display: flex; flex-wrap: wrap; gap: 4px 18px; }
.nodes .critical, .nodes .warning { color: var(--tone); font-weight: 700; }
.grid { stroke: var(--line); } .edge { stroke: var(--soft); }
.lane { display: grid; grid-template-columns: 340px minmax(0, 1fr); gap: 0 12px; align-items: center; padding: 3px 0; font-size: 14px; }
.lane svg { display: block; width: 100%; overflow: visible; font-size: 12px; fill: var(--soft); }
.bar { fill: var(--tone); stroke: var(--tone); stroke-width: 3; }
.lane .silent { opacity: .3; }
.seen { stroke: var(--link); stroke-width: 4; }
.entry { margin-top: 10px; padding-top: 10px; border-top: 1px solid var(--line); }
.entry p { margin: 2px 0; }
.entry:target { background: var(--page); }
@media (max-width: 980px) {
  #paths { grid-template-columns: 1fr; gap: 6px; }
  #paths section { display: grid; grid-template-columns: 1fr auto; gap: 0 10px; padding: 9px 12px; }
  #paths section > :is(p, div) { grid-column: 1 / -1; }
  .figures { display: grid; grid-template-columns: 1fr 1fr; align-items: center; padding: 0; }
  .figures b { font-size: 16px; }
  .figures .graph { height: 28px; }
  table, tbody, td { display: block; }
  thead, .map .flat { display: none; }
  .map .flat + .upright { display: block; }
  tr { display: flex; flex-wrap: wrap; gap: 0 10px; padding-top: 6px; }
  tr.path th { flex: 1; }
  td, tr.why, tr.why td { padding: 0; }
  td[data-from] { position: relative; flex: 0 0 100%; padding-left: 36px; }
  td[data-from]::before { content: attr(data-from); position: absolute; left: 0; color: var(--soft); }
  td .graph { flex: 0 1 110px; }
}
@media (max-width: 640px) {
  body > nav, main { padding: 0 10px; }
  body > nav { justify-content: space-between; gap: 0 8px; font-size: 14px; }
  body > nav b { flex: 0 0 100%; padding-top: 8px; }
  body > nav a, #choices a { padding-block: 8px; }
  #choices span { width: 42px; }
  header { margin: 16px 0 12px; }
  h1 { font-size: 18px; }
  h1 .badge { font-size: 13px; }
  section, main > details { padding: 10px 12px; }
  .finding .title { font-size: 16px; }
  .title + code { display: inline-block; }
  .sideways { display: block; }
  pre { font-size: 12px; }
  .figure { font-size: 11px; }
  .figure tspan { display: none; }
  .lane { grid-template-columns: minmax(0, 1fr); }
}
`;
