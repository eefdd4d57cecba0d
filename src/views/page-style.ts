export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1a1f27; --soft: #5b6573; --line: #d9dee5; --link: #0b5cad;
  --good: #1b7a4b; --calm: #8fd0ac; --warn: #9a5b00; --patchy: #e08a00; --bad: #c01c28; --wash: #c01c2830;
}
@media (prefers-color-scheme: dark) { :root {
  --page: #11151a; --card: #1a2028; --ink: #e6eaef; --soft: #9aa5b3; --line: #323b47; --link: #7db8f5;
  --good: #5fd39a; --calm: #35805f; --warn: #f0b44c; --patchy: #f0b44c; --bad: #ff7b80; --wash: #ff7b8040;
} }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
body > nav, main { max-width: 1180px; margin: 0 auto; padding: 12px 20px; }
a { color: var(--link); }
nav { display: flex; flex-wrap: wrap; gap: 4px 8px; align-items: center; }
nav b { margin-right: 10px; }
nav a { padding: 3px 11px; border-radius: 6px; text-decoration: none; border: 1px solid var(--line); }
nav a[aria-current] { background: var(--ink); border-color: var(--ink); color: var(--card); font-weight: 600; }
nav span { color: var(--soft); }
nav a + span { margin-left: 18px; }
#trouble { position: sticky; top: 0; z-index: 1; margin: 0; padding: 8px 20px; background: var(--warn); color: var(--card); font-weight: 600; text-align: center; }
#trouble:empty { display: none; }
h1 { margin: 0; font-size: 23px; }
h2 { margin: 0 0 8px; font-size: 16px; }
p, ul { margin: 6px 0; }
ul { padding-left: 20px; }
header { margin-bottom: 14px; }
section, main > details { margin-bottom: 12px; padding: 12px 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
summary { cursor: pointer; }
summary h2 { display: inline; }
.failing, .critical { --tone: var(--bad); }
.warning, .unknown, .note { --tone: var(--warn); }
.ok { --tone: var(--good); }
.badge { margin-right: 6px; padding: 2px 9px; border-radius: 5px; background: var(--tone); color: var(--card); font-size: .76em; font-weight: 700; text-transform: uppercase; vertical-align: .1em; white-space: nowrap; }
main > .finding, main > .note { border-left: 5px solid var(--tone); }
.soft, small { color: var(--soft); font-weight: 400; }
pre { margin: 5px 0; padding: 6px 10px; background: var(--page); border-radius: 5px; font: 13px/1.4 ui-monospace, monospace; white-space: pre-wrap; }
.scroll { overflow-x: auto; }
table { width: 100%; min-width: 940px; border-collapse: collapse; table-layout: fixed; font-size: 14px; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-size: 12px; text-align: left; }
th.path { width: 128px; } th.over { width: 80px; } th.result { width: 300px; }
th, td { padding: 4px 8px 4px 0; vertical-align: top; }
td { border-top: 1px solid var(--line); }
tr.why td { padding-top: 0; border: 0; color: var(--soft); }
td b { display: inline-block; width: 44px; font-weight: 400; text-align: right; }
td b.bad { color: var(--bad); font-weight: 700; }
.strip { margin: 0 6px; vertical-align: -2px; }
.strip .pass { stroke: var(--good); stroke-width: 4; opacity: .65; }
.strip .fail { stroke: var(--bad); stroke-width: 14; }
.strip.uncounted .fail { stroke: var(--soft); }
.map { display: block; margin-top: 10px; font-size: 12px; fill: var(--ink); }
.map text { dominant-baseline: central; }
.map .end { text-anchor: end; }
.map .middle { text-anchor: middle; }
.map .zone, .map .suspect { font-weight: 700; }
.map .suspect { fill: var(--bad); }
.map .axis { fill: var(--soft); }
.grid { stroke: var(--line); fill: none; }
.edge { stroke: var(--soft); fill: none; }
.band { fill: var(--wash); }
.up { fill: var(--calm); } .patchy { fill: var(--patchy); } .down { fill: var(--bad); }
.cross { stroke: var(--card); stroke-width: 1.6; fill: none; }
.silent { stroke: var(--soft); stroke-dasharray: 2 3; }
.key { display: flex; flex-wrap: wrap; gap: 4px 18px; color: var(--soft); font-size: 13px; }
.key svg { margin-right: 5px; vertical-align: -3px; }
.beside { display: flex; flex-wrap: wrap-reverse; align-items: flex-end; gap: 6px 36px; }
.beside > div:last-child { flex: 1 1 320px; margin-top: 10px; }
`;
