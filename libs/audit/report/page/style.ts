/** For a screen and for A4. The colours differ in lightness too, for printers that have only grey. */
export const style = `
@page { size: A4; margin: 15mm 14mm 16mm; @bottom-right { content: counter(page) " of " counter(pages); font: 8pt sans-serif; color: #555; } }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
html { font: 15px/1.4 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; color: #1b2430; background: #fff; }
body { max-width: 60rem; margin: 0 auto; padding: 2rem 1rem; overflow-wrap: anywhere; }
@media print { html { font-size: 9pt; } body { max-width: none; padding: 0; } }
@media screen and (max-width: 700px) { table { display: block; overflow-x: auto; } }
h1 { font-size: 2rem; margin: 0 0 .6rem; }
h2 { font-size: 1.3rem; margin: 1.8rem 0 .5rem; padding-bottom: .2rem; border-bottom: 1.5px solid #1b2430; }
h3 { font-size: 1rem; margin: 0 0 .2rem; }
h2, h3, h2 + p, .legend, thead { break-after: avoid; }
tr, figure, .banner, .scope, .sign-off { break-inside: avoid; }
p { margin: .4rem 0; }
ul { margin: 0; padding-left: 1.1rem; }
code { font: .9em ui-monospace, Menlo, Consolas, monospace; }
.aside, dt, small { color: #525c69; }
.aside, .legend { font-size: .92rem; }
dl { display: grid; grid-template-columns: 8.5rem 1fr; gap: .15rem .5rem; margin: .7rem 0; align-items: baseline; }
dd { margin: 0; }
.banner { margin: .7rem 0; padding: .6rem .9rem .4rem; border-left: 6px solid; }
.banner strong { font-size: 1.2rem; }
.passed { background: #e9f5ec; border-color: #1d7a3a; }
.warning { background: #fff4d9; border-color: #b06f00; }
.failed { background: #fdeaea; border: 6px solid #b3151b; }
.failed strong { font-size: 1.7rem; color: #b3151b; }
.scope, .charts, .blanks { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); }
.scope, .blanks { gap: 1.5rem; }
.blanks div { margin-top: 4rem; padding-top: .2rem; border-top: 1px solid #1b2430; color: #525c69; }
table { width: 100%; border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .45rem; text-align: left; vertical-align: top; border-bottom: 1px solid #d9dee5; }
th { vertical-align: bottom; border-color: #7c8694; overflow-wrap: normal; }
tr > :first-child { padding-left: 0; }
tr > :last-child { padding-right: 0; }
.number { text-align: right; }
td.number, td.time { white-space: nowrap; }
.name { min-width: 10rem; }
.wide { width: 54%; }
section > table + .aside { break-before: avoid; }
.total { font-weight: 600; break-before: avoid; }
figure { margin: .6rem 0; }
small { display: block; padding-left: .3rem; font-size: .8rem; }
svg { display: block; width: 100%; font-size: 9px; fill: #525c69; }
.within { fill: #8db6e2; background: #8db6e2; }
.above { fill: #d9701a; background: #d9701a; }
path.limit { fill: none; stroke: #1b2430; stroke-width: 1.2; }
.grid { stroke: #d9dee5; stroke-width: .6; }
.tick { stroke: #7c8694; }
.legend span { margin-right: 1.2rem; }
.legend i { display: inline-block; width: 1.1rem; height: .7rem; margin-right: .35rem; }
.legend i.limit { height: .35rem; border-top: 2px solid #1b2430; }
`;
