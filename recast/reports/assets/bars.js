// Spans, as labelled bars under their words.
import { classes, element, labelSize, textWidth } from "./elements.js";
import { drawWords, lineCanvas, MARGIN, nameSide, WORD_HEIGHT } from "./lines.js";
import { colourOf, covers, sameSpans } from "./targets.js";

const SPAN_LANE = 17; // between two spans' labelled bars under the words

// The bars under one line's words, one for each phrase that it shares in. Shorter ones lie nearer the words.
export function placeBars(words, targets, spanOf) {
  const bars = [];
  const length = (target) => spanOf(target)[1] - spanOf(target)[0];
  for (const target of targets.filter(spanOf).sort((a, b) => length(a) - length(b))) {
    const under = words.filter((word) => covers([spanOf(target)], word.index));
    if (!under.length) continue;
    const bar = { target, first: under[0], last: under.at(-1), lane: 0 };
    const met = bars.filter((other) => other.first.index <= bar.last.index && bar.first.index <= other.last.index);
    while (met.some((other) => other.lane === bar.lane)) bar.lane += 1;
    bars.push(bar);
  }
  return bars;
}

export const laneCount = (bars) => Math.max(0, ...bars.map((bar) => bar.lane + 1));

// The targets of one span share a bar, named by all their labels.
function spansWithLabels(view) {
  const bySpan = new Map();
  for (const target of view.targets) {
    const known = bySpan.get(String(target.spans));
    if (known) known.labelled.push(target);
    else bySpan.set(String(target.spans), { spans: target.spans, labelled: [target] });
  }
  return [...bySpan.values()].map((one) => ({ ...one, name: one.labelled.map(({ label }) => label).join(" + ") }));
}

// A span of one word must have room for its name.
function placeSpanWords(view, spans, width) {
  const words = [];
  let line = 0;
  let x = MARGIN;
  view.tokens.forEach((token, index) => {
    const names = spans.filter((one) => sameSpans(one.spans, [[index, index + 1]])).map((one) => labelSize(one.name));
    const size = Math.max(textWidth(token) + 10, ...names);
    if (index > 0 && (index === view.boundary || x + size > width - MARGIN)) {
      line += 1;
      x = MARGIN;
    }
    words.push({ token, index, line, x, width: size });
    x += size + 4;
  });
  return words;
}

function drawSpanBar(svg, view, { target, first, last, lane }, { focus, differs }) {
  const [left, right] = [first.x, last.x + last.width];
  const y = WORD_HEIGHT + 4 + lane * SPAN_LANE;
  const state = { span: true, focus: sameSpans(target.spans, focus), differs: target.labelled.some(differs) };
  const group = element(svg, "g", {
    class: `${classes(state)} ${colourOf(view, target.labelled[0].label)}`,
    "data-spans": JSON.stringify(target.spans),
  });
  const opens = first.index === target.spans[0][0] ? `M${left} ${y - 3}V${y}` : `M${left - 8} ${y}`;
  const closes = last.index === target.spans[0][1] - 1 ? `H${right}v-3` : `H${right + 8}`;
  element(group, "rect", { x: left, y, width: right - left, height: SPAN_LANE - 4 });
  element(group, "path", { class: "line", d: opens + closes });
  element(group, "text", { x: (left + right) / 2, y: y + 11, "text-anchor": "middle" }, target.name);
  element(group, "title", {}, target.labelled.map(({ label, rule }) => `${label} ${rule}`).join("; "));
}

// Spans of any width, each as a bar under its words. Those that hold others lie lower.
export function drawSpans(box, view, options) {
  const width = Math.max(280, box.clientWidth - 20);
  const spans = spansWithLabels(view);
  const words = placeSpanWords(view, spans, width);
  for (let line = 0; line <= words.at(-1).line; line++) {
    const lineWords = words.filter((word) => word.line === line);
    nameSide(box, view, lineWords[0].index);
    const bars = placeBars(lineWords, spans, (one) => one.spans[0]);
    const svg = lineCanvas(box, view, width, WORD_HEIGHT + 8 + laneCount(bars) * SPAN_LANE);
    drawWords(svg, lineWords, 0, 0, { focus: options.focus });
    for (const bar of bars) drawSpanBar(svg, view, bar, options);
  }
  return [];
}
