#pragma once

#include <string_view>

namespace partingest {

// The report page's style sheet. A state's name is its class.
inline constexpr std::string_view kPageStyle = R"css(
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --ink: #1b2430; --soft: #5d6878; --line: #e2e5ea;
  --complete: #2f9e73; --open: #7db3ec; --empty: #c3c9d2; --flagged: #d98412; --failed: #d23c3c;
  --cost: #5577c9;
}
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1b212a; --ink: #e6e9ee; --soft: #9aa5b4; --line: #2d3541;
          --open: #4682c4; --empty: #566070; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1120px; padding: 24px; background: var(--page); color: var(--ink);
       font: 14px/1.45 Inter, system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere; }
h2 { margin: 0; font-size: 15px; }
p { margin: 2px 0 10px; color: var(--soft); }
main, dl { display: grid; gap: 12px; margin: 0; }
main { grid-template-columns: repeat(2, minmax(0, 1fr)); }
dl { grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); margin: 14px 0 12px; }
section, dl div { padding: 14px 16px; background: var(--card); border: 1px solid var(--line);
                  border-radius: 10px; }
.wide { grid-column: 1 / -1; }
@media (max-width: 760px) { section { grid-column: 1 / -1; } }
dt { color: var(--soft); font-size: 12px; }
dd { margin: 0; font-size: 20px; font-weight: 600; }
svg { display: block; max-width: 100%; }
svg text { fill: var(--soft); font-size: 11px; }
svg .mark { fill: #fff; font-size: 12px; font-weight: 700; text-anchor: middle; pointer-events: none; }
rect { fill: var(--colour); }
.grid { stroke: var(--line); }
.complete { --colour: var(--complete); } .open { --colour: var(--open); }
.empty { --colour: var(--empty); } .unseen { --colour: var(--line); }
.flagged { --colour: var(--flagged); } .failed { --colour: var(--failed); }
.cost { --colour: var(--cost); }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 8px 0 0; font-size: 12px; }
.legend i { display: inline-block; width: 14px; height: 14px; margin-right: 5px; border-radius: 3px;
            background: var(--colour); color: #fff; font: 700 11px/14px sans-serif;
            text-align: center; vertical-align: text-bottom; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: 13px; }
th { color: var(--soft); font-weight: 500; text-align: left; }
th:first-child { width: 170px; }
th, td { padding: 5px 12px 5px 0; vertical-align: top; }
td { border-top: 1px solid var(--line); overflow-wrap: anywhere; white-space: pre-wrap;
     unicode-bidi: isolate; }
.figures { table-layout: auto; font-variant-numeric: tabular-nums; }
.figures :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; }
section:has(.figures) { overflow-x: auto; }
ul { margin: 0; padding-left: 18px; }
)css";

}  // namespace partingest
