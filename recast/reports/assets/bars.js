// Labelled bars under the words: of spans, of one predicate's roles, and of mentions.
//
// A bar has the `span` that it lies under, a `name`, a `colour`, a `title`, and the `spans` that a click chooses.
import { orderRuns } from "./direction.js";
import { classes, element, labelSize } from "./elements.js";
import { drawWords, headingAt, lineCanvas, MARGIN, nameSide, WORD_HEIGHT, wordWidth } from "./lines.js";
import { colourOf, covers, describe, sameSpans } from "./targets.js";

const BAR_LANE = 19; // between two bars under one word
const HANDLE = 5; // its radius

// The part of each bar that lies under one line's words. Shorter ones lie nearer the words, and no two names meet.
export function placeBars(lineWords, bars, width) {
  const placed = [];
  const length = ({ span }) => span[1] - span[0];
  for (const bar of [...bars].sort((a, b) => length(a) - length(b))) {
    const words = lineWords.filter((word) => covers([bar.span], word.index));
    if (!words.length) continue;
    const left = Math.min(...words.map((word) => word.x));
    const right = Math.max(...words.map((word) => word.x + word.width));
    const size = bar.name ? labelSize(bar.name) : 0;
    const label = Math.max(0, Math.min(width - size, (left + right - size) / 2));
    const [from, to] = [Math.min(left, label), Math.max(right, label + size)];
    const taken = placed.filter((other) => other.from < to && from < other.to).map((other) => other.lane);
    let lane = 0;
    while (taken.includes(lane)) lane += 1;
    placed.push({ ...bar, words, left, right, label, size, from, to, lane });
  }
  return placed;
}

export const laneCount = (bars) => Math.max(0, ...bars.map((bar) => bar.lane + 1));

// A handle, to drag, at each end of the span that is among these words.
export function drawHandles(group, span, words, y) {
  const endWords = [span[0], span[1] - 1].map((index) => words.find((word) => word.index === index));
  endWords.forEach((word, end) => {
    if (!word) return;
    const isFarSide = Boolean(end) !== Boolean(word.leftToRight);
    element(group, "circle", { cx: word.x + (isFarSide ? word.width : 0), cy: y, r: HANDLE, "data-end": end });
  });
}

// A span of one word must have room for its name.
function placeBarWords(view, bars, width) {
  const words = [];
  let [line, x] = [0, MARGIN];
  view.tokens.forEach((token, index) => {
    const names = bars.filter((bar) => sameSpans(bar.span, [index, index + 1])).map((bar) => labelSize(bar.name));
    const size = Math.max(wordWidth(token, width), ...names);
    if (index > 0 && (headingAt(view, index) || x + size > width - MARGIN)) [line, x] = [line + 1, MARGIN];
    words.push({ token, index, line, x, width: size });
    x += size + 4;
  });
  orderRuns(view, words);
  return words;
}

// A bar that goes on in another line is open at that end.
function drawBar(svg, bar) {
  const { span, words, left, right, focus, differs } = bar;
  const y = WORD_HEIGHT + 4 + bar.lane * BAR_LANE;
  const group = element(svg, "g", {
    class: `${classes({ span: true, focus, differs })} ${bar.colour}`,
    "data-spans": JSON.stringify(bar.spans),
  });
  const opens = words[0].index === span[0] ? `M${left} ${y - 3}V${y}` : `M${left - 8} ${y}`;
  const closes = words.at(-1).index === span[1] - 1 ? `H${right}v-3` : `H${right + 8}`;
  element(group, "rect", { x: left, y, width: right - left, height: BAR_LANE - 4 });
  element(group, "path", { class: "line", d: opens + closes });
  element(group, "text", { x: bar.label + bar.size / 2, y: y + 12, "text-anchor": "middle" }, bar.name);
  element(group, "title", {}, bar.title);
  if (bar.hasHandles) drawHandles(group, span, words, y);
}

// The words are laid out for all of `everyBar`, so that none moves when only some bars are shown.
export function drawBars(box, view, bars, marks, everyBar = bars) {
  const width = Math.max(280, box.clientWidth - 20);
  const words = placeBarWords(view, everyBar, width);
  for (let line = 0; line <= words.at(-1).line; line++) {
    const lineWords = words.filter((word) => word.line === line);
    nameSide(box, view, lineWords[0].index);
    const placed = placeBars(lineWords, bars, width);
    const svg = lineCanvas(box, view, width, WORD_HEIGHT + 8 + laneCount(placed) * BAR_LANE);
    drawWords(svg, lineWords, 0, 0, marks);
    for (const bar of placed) drawBar(svg, bar);
  }
}

// Spans of any width. The targets of one span share a bar, named by all their labels.
export function drawSpans(box, view, { focus, differs, editable }) {
  const bySpan = new Map();
  for (const target of view.targets)
    bySpan.set(String(target.spans), [...(bySpan.get(String(target.spans)) ?? []), target]);
  const bars = [...bySpan.values()].map((targets) => {
    const [{ spans, label }] = targets;
    return {
      span: spans[0],
      spans,
      name: targets.map((target) => target.label).join(" + "),
      colour: colourOf(view, label),
      title: targets.map((target) => describe(view, target)).join("\n"),
      focus: sameSpans(spans, focus),
      hasHandles: editable && !view.by_token && sameSpans(spans, focus),
      differs: targets.some(differs),
    };
  });
  drawBars(box, view, bars, { focus });
  return [];
}
