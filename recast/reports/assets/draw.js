// Draws one record, for the review page, the report and notebooks. Corpus text enters only through textContent.

const LEVEL = 16; // between one arc and the next above it
const PORT = 8; // between two arcs' ends on one word
const WORD_HEIGHT = 24;
const MARGIN = 14; // at each side, where an arc leaves its line
const GUTTER = 130; // room for the label of an arc that leaves its line
const SPAN_LANE = 17; // between two spans' labelled bars under the words
const LANE = 7; // between two phrases' bars under the words
const CROWDED = 12; // arcs, above which a report shows only those of one word
const TRIED_PIECES = 12; // of the shortest arcs, to find one whose label nothing crosses
const SIDES = ["premise", "hypothesis"];

export function element(parent, tag, attributes = {}, text = null) {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== null) node.textContent = text;
  return parent.appendChild(node);
}

const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text, size = 15) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

const classes = (named) =>
  Object.keys(named)
    .filter((name) => named[name])
    .join(" ");
const reversed = (spans) => [...spans].reverse();
export const sameSpans = (one, other) => String(one) === String(other);
export const covers = (spans, index) => (spans ?? []).some(([start, end]) => start <= index && index < end);
export const isBackground = (view, label) => view.background.includes(label);
export const colourOf = (view, label) =>
  isBackground(view, label) ? "faint" : `colour${view.labels.indexOf(label) % 7}`;

// Of an edge and its inverse one is drawn: the one in focus, or else the one that points right.
export function drawnTargets(view, focus = null) {
  return view.targets.filter(({ label, spans }) => {
    if (!Object.hasOwn(view.inverses, label) || sameSpans(spans, focus)) return true;
    return spans[0][0] <= spans[1][0] && !sameSpans(reversed(spans), focus);
  });
}

// One label a word, or a few, drawn as text that the browser wraps.
function drawTokens(box, view, { focus, differs }) {
  const labelOf = view.tokens.map((_, index) => view.targets.filter((target) => covers(target.spans, index)));
  const names = labelOf.map((targets) => targets.map((target) => target.label).join(" + "));
  let side = null;
  view.tokens.forEach((token, index) => {
    const opens = index === 0 || index === view.boundary;
    nameSide(box, view, index);
    if (opens) side = element(box, "div", { class: "side", dir: view.direction ?? "ltr" });
    const [target] = labelOf[index];
    const marked = target && !isBackground(view, target.label);
    const symbol = Object.hasOwn(view.symbols, target?.label) ? view.symbols[target.label] : "";
    const named = marked && !symbol && (opens || names[index - 1] !== names[index]);
    const state = { token: true, marked, named, focus: covers(focus, index), differs: labelOf[index].some(differs) };
    const attributes = {
      class: `${classes(state)} ${marked ? colourOf(view, target.label) : ""}`,
      "data-token": index,
    };
    const word = element(
      side,
      "span",
      { ...attributes, title: `${names[index]} ${target?.rule ?? ""}` },
      token + symbol,
    );
    if (named) element(word, "small", {}, names[index]);
  });
}

// The ends of the arcs at each word. Those that go left stand on the left, the longest innermost, so that none cross.
function endsByWord(view, arcs) {
  const byWord = view.tokens.map(() => []);
  for (const arc of arcs) for (const end of arc.ends) byWord[end.word].push(end);
  const goesRight = (end) => Number(end.other >= end.word);
  for (const ends of byWord) ends.sort((a, b) => goesRight(a) - goesRight(b) || b.other - a.other);
  return byWord;
}

const portOffset = (word, place, count) => ((place + 1) * word.width) / (count + 1);

function setEnds(word, ends) {
  ends.forEach((end, place) => {
    end.line = word.line;
    end.x = word.x + portOffset(word, place, ends.length);
  });
}

// How far right a word must stand for the label of each arc that comes from its left to fit between the arc's ends.
function roomForLabels(word, ends, line) {
  const needed = ends.map((end, place) => {
    const far = end.arc.ends.find((other) => other !== end);
    const comesFromLeft = end.other < end.word && far.line === line;
    return comesFromLeft ? far.x + labelSize(end.arc.name) + 6 - portOffset(word, place, ends.length) : 0;
  });
  return Math.max(0, ...needed);
}

// Each word's line and place. A word is wide enough for the ends of all its arcs.
function placeWords(view, arcs, width) {
  const gutter = Math.min(GUTTER, width / 5);
  const words = [];
  let line = 0;
  let x = MARGIN;
  endsByWord(view, arcs).forEach((ends, index) => {
    const token = view.tokens[index];
    const word = { token, index, width: Math.max(textWidth(token) + 10, PORT * (ends.length + 1)) };
    x = Math.max(x, roomForLabels(word, ends, line));
    // An arc that leaves its line needs room for its label, clear of the word's other arcs.
    const rightMargin = ends.some((end) => end.other > index) ? gutter : MARGIN;
    if (index > 0 && (index === view.boundary || x + word.width > width - rightMargin)) {
      line += 1;
      x = MARGIN;
    }
    if (ends.some((end) => end.other < index && words[end.other].line < line)) x = Math.max(x, gutter);
    Object.assign(word, { line, x });
    setEnds(word, ends);
    words.push(word);
    x += word.width + 4;
  });
  return words;
}

// Words of another script must not reorder the arrow between them.
const isolated = (text) => `\u2068${text}\u2069`;
const labelSize = (text) => textWidth(text, 11) + 6;

// An arc between two lines has a piece on each, which runs to the margin and names the far word.
function piecesOf(arc, view, width) {
  const [first, last] = [...arc.ends].sort((a, b) => a.line - b.line || a.x - b.x);
  if (first.line === last.line) {
    return [{ arc, line: first.line, from: first.x, to: last.x, ends: [first, last], text: arc.name }];
  }
  return [first, last].map((end) => {
    const isStart = end === arc.ends[0];
    const farSpan = arc.target.spans[isStart ? 1 : 0];
    const farWords = view.tokens
      .slice(...farSpan)
      .join(" ")
      .slice(0, 24);
    return {
      arc,
      line: end.line,
      from: end === first ? end.x : 0,
      to: end === first ? width : end.x,
      ends: [end],
      text: (isStart ? [arc.name, farWords] : [farWords, arc.name]).map(isolated).join(" → "),
    };
  });
}

// Where a piece's label can stand clear of some uprights: in the gap that has most of the piece. Null if none will do.
function labelPlace(piece, uprights, width) {
  const cuts = [0, ...uprights, width];
  let best = { inside: Math.min(piece.size, piece.to - piece.from) / 2, place: null };
  for (let n = 1; n < cuts.length; n++) {
    const [from, to] = [Math.max(cuts[n - 1], piece.from), Math.min(cuts[n], piece.to)];
    if (cuts[n] - cuts[n - 1] < piece.size || to - from < best.inside) continue;
    const centred = (from + to - piece.size) / 2;
    best = { inside: to - from, place: Math.max(cuts[n - 1], Math.min(cuts[n] - piece.size, centred)) };
  }
  return best.place;
}

// The next piece to lay down, with its label placed. The others will lie higher, so their uprights may pass through it.
function nextPiece(waiting, width) {
  const ends = waiting.flatMap((piece) => piece.ends).sort((a, b) => a.x - b.x);
  for (const piece of waiting.slice(0, TRIED_PIECES)) {
    const uprights = ends.filter((end) => !piece.ends.includes(end)).map((end) => end.x);
    piece.label = labelPlace(piece, uprights, width);
    if (piece.label !== null) return piece;
  }
  waiting[0].label = labelPlace(waiting[0], [], width) ?? 0;
  return waiting[0];
}

// Shorter pieces lie lower, but one whose label would be crossed waits, and so lies above what would cross it.
// Returns the number of levels.
function stack(pieces, width) {
  pieces.sort((a, b) => a.to - a.from - (b.to - b.from));
  for (const piece of pieces) piece.size = labelSize(piece.text);
  const [waiting, laid] = [[...pieces], []];
  while (waiting.length) {
    const piece = nextPiece(waiting, width);
    piece.left = Math.min(piece.from, piece.label);
    piece.right = Math.max(piece.to, piece.label + piece.size);
    const under = laid.filter((other) => other.left < piece.right + 3 && piece.left < other.right + 3);
    piece.level = 1 + Math.max(0, ...under.map((other) => other.level));
    laid.push(...waiting.splice(waiting.indexOf(piece), 1));
  }
  return Math.max(0, ...pieces.map((piece) => piece.level));
}

// The bars under one line's words, one for each phrase that it shares in. Shorter ones lie nearer the words.
function placeBars(words, targets, spanOf) {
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

const laneCount = (bars) => Math.max(0, ...bars.map((bar) => bar.lane + 1));

// One line of a drawing. In a right-to-left script it is mirrored as a whole, and each text is turned back.
function lineCanvas(box, view, width, height) {
  const svg = element(box, "svg", { width: "100%", viewBox: `0 0 ${width} ${height}`, "font-size": 15 });
  const mirrored = view.direction === "rtl";
  return element(svg, "g", mirrored ? { class: "mirrored", transform: `matrix(-1 0 0 1 ${width} 0)` } : {});
}

function drawPieces(svg, pieces, base) {
  // The labels come last. On a line too crowded for all of them to stand clear, an upright passes behind one.
  const [arcs, uprights, names] = [1, 2, 3].map(() => element(svg, "g"));
  for (const { arc, from, to, ends, level, text, label, size } of pieces) {
    const top = base - 6 - level * LEVEL + LEVEL / 2;
    const attributes = (kind) => ({ class: `${kind} ${arc.classes}`, "data-spans": JSON.stringify(arc.target.spans) });
    const across = `M${from} ${top}H${to}`;
    const down = ends.map((end) => `M${end.x} ${top}V${base}`).join("");
    const group = element(arcs, "g", attributes("arc"));
    element(group, "path", { class: "reach", d: across + down });
    element(group, "path", { class: "line", d: across });
    if (ends.includes(arc.ends[1])) element(group, "path", { class: "head", d: `M${arc.ends[1].x} ${base}l-3 -6h6z` });
    element(element(uprights, "g", { class: `upright ${arc.classes}` }), "path", { class: "line", d: down });
    const name = element(names, "g", attributes("name"));
    element(name, "rect", { x: label, y: top - 7, width: size, height: 14, rx: 3 });
    element(name, "text", { x: label + size / 2, y: top + 4, "text-anchor": "middle" }, text);
    element(name, "title", {}, `${arc.target.label} ${arc.target.rule}`);
  }
}

// `below` is the height under the words that also counts as theirs, for the pointer.
function drawWords(svg, words, base, below, { focus, phrase, wideSpans }) {
  for (const word of words) {
    const state = { word: true, focus: covers(focus, word.index), "in-phrase": covers(phrase && [phrase], word.index) };
    const group = element(svg, "g", { class: classes(state), "data-token": word.index });
    element(group, "path", {
      class: "reach",
      d: `M${word.x - 2} ${base}h${word.width + 4}v${WORD_HEIGHT + below}H${word.x - 2}z`,
    });
    element(group, "rect", { x: word.x, y: base + 2, width: word.width, height: WORD_HEIGHT - 2, rx: 4 });
    element(group, "text", { x: word.x + word.width / 2, y: base + 18, "text-anchor": "middle" }, word.token);
    if (covers(wideSpans, word.index)) {
      element(group, "path", { class: "joined", d: `M${word.x - 2} ${base + 1}h${word.width + 4}` });
    }
  }
}

// The chosen target's phrase has a handle at each end, to drag.
function drawPhrases(svg, view, bars, top, focus) {
  for (const { target, first, last, lane } of bars) {
    const chosen = sameSpans(target.spans, focus);
    const y = top + (lane + 0.5) * LANE;
    const sides = [first.x, last.x + last.width];
    const group = element(svg, "g", {
      class: `${classes({ phrase: true, focus: chosen })} ${colourOf(view, target.label)}`,
      "data-spans": JSON.stringify(target.spans),
    });
    for (const kind of ["reach", "line"]) element(group, "path", { class: kind, d: `M${sides[0]} ${y}H${sides[1]}` });
    element(group, "title", {}, `${target.label}: ${view.tokens.slice(...target.phrase).join(" ")}`);
    const endsHere = [first.index === target.phrase[0], last.index === target.phrase[1] - 1];
    for (const end of [0, 1].filter((side) => chosen && endsHere[side])) {
      element(group, "circle", { cx: sides[end], cy: y, r: 6, "data-end": end });
    }
  }
}

// "concept-to-relation" as "con-rel", where many arcs must fit; the legend spells each out.
function shortNames(view, crowded) {
  const short = (label) =>
    label.length > 12
      ? label
          .split("-")
          .filter((part) => part !== "to")
          .map((part) => part.slice(0, 3))
          .join("-")
      : label;
  const distinct = new Set(view.labels.map(short)).size === view.labels.length;
  return crowded && distinct ? short : (label) => label;
}

function arcsOf(view, targets, nameOf, { focus, differs }) {
  return targets.map((target) => {
    const heads = target.spans.map(([, end]) => end - 1);
    const state = {
      focus: sameSpans(target.spans, focus),
      background: isBackground(view, target.label),
      differs: differs(target),
    };
    const arc = { target, name: nameOf(target.label), classes: `${colourOf(view, target.label)} ${classes(state)}` };
    arc.ends = heads.map((word, n) => ({ arc, word, other: heads[1 - n] }));
    return arc;
  });
}

// The words are laid out for the whole graph, so that none moves when only one word's arcs are shown.
function drawArcs(box, view, options) {
  const { focus, negatives, only } = options;
  const all = drawnTargets(view, focus);
  const whole = all.filter((target) => negatives || !isBackground(view, target.label));
  const wanted = only === null ? whole : all.filter((target) => covers(target.spans, only));
  const shown = all.filter((target) => wanted.includes(target) || sameSpans(target.spans, focus));
  const nameOf = shortNames(view, whole.length > 6);
  const width = Math.max(280, box.clientWidth - 20);

  const wholeArcs = arcsOf(view, whole, nameOf, options);
  const words = placeWords(view, wholeArcs, width);
  const shownArcs = arcsOf(view, shown, nameOf, options);
  for (const [index, ends] of endsByWord(view, shownArcs).entries()) setEnds(words[index], ends);
  const [wholePieces, shownPieces] = [wholeArcs, shownArcs].map((arcs) =>
    arcs.flatMap((arc) => piecesOf(arc, view, width)),
  );
  const marks = {
    focus,
    phrase: shown.find((target) => sameSpans(target.spans, focus))?.phrase,
    wideSpans: shown.flatMap((target) => target.spans.filter(([start, end]) => end - start > 1)),
  };

  for (let line = 0; line <= words.at(-1).line; line++) {
    const onLine = (things) => things.filter((thing) => thing.line === line);
    const [lineWords, pieces] = [onLine(words), onLine(shownPieces)];
    nameSide(box, view, lineWords[0].index);
    const base = Math.max(stack(onLine(wholePieces), width), stack(pieces, width)) * LEVEL + 14;
    const bars = placeBars(lineWords, all, (target) => target.phrase);
    const below = laneCount(bars) * LANE + 4;
    const svg = lineCanvas(box, view, width, base + WORD_HEIGHT + below);
    drawPieces(svg, pieces, base);
    drawWords(svg, lineWords, base, below, marks);
    const shownBars = bars.filter((bar) => shown.includes(bar.target));
    drawPhrases(svg, view, shownBars, base + WORD_HEIGHT + 2, focus);
  }

  const shortened = [...new Set(shown.map((target) => target.label))].filter((label) => nameOf(label) !== label);
  const legend = shortened.map((label) => [label, `${nameOf(label)}: ${label}`]);
  const hidden = only === null ? "the negatives are hidden" : `only those of “${view.tokens[only]}”`;
  return shown.length < all.length ? [[null, `${shown.length} of ${all.length} arcs: ${hidden}.`], ...legend] : legend;
}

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
function drawSpans(box, view, options) {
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

function nameSide(box, view, firstWord) {
  if (view.boundary && [0, view.boundary].includes(firstWord)) {
    element(box, "div", { class: "side-name" }, SIDES[Number(firstWord > 0)]);
  }
}

function drawingFor(view) {
  if (view.kind === "edge") return drawArcs;
  const isWide = ({ spans: [[start, end]] }) => end - start > 1;
  return view.spans || view.targets.some(isWide) ? drawSpans : drawTokens;
}

function drawTree(box, tree) {
  const svg = element(element(box, "div", { class: "tree" }), "svg", { "font-size": 12, "text-anchor": "middle" });
  let [right, bottom] = [0, 0];
  function place(node, y) {
    const below = (node.children ?? []).map((child) => [child, place(child, y + 38)]);
    let x = below.length ? (below[0][1] + below.at(-1)[1]) / 2 : 0;
    if (!below.length) {
      const width = Math.max(textWidth(node.words, 12), textWidth(node.cat, 12), 30) + 16;
      x = right + width / 2;
      right += width;
      element(svg, "text", { x, y: y + 15, "font-style": "italic" }, node.words);
    }
    const tone = (one) => (one.action || one.gap ? "colour1" : "faint");
    for (const [child, childX] of below) {
      const line = {
        d: `M${x} ${y + 4}L${childX} ${y + 26}`,
        stroke: "currentColor",
        "stroke-width": tone(child) === "faint" ? 1 : 2.5,
      };
      element(svg, "path", { ...line, class: tone(child) });
    }
    element(svg, "text", { x, y, class: tone(node) }, `${node.cat} ${node.action ?? ""}`);
    bottom = Math.max(bottom, y);
    return x;
  }
  place(tree, 22);
  svg.setAttribute("viewBox", `0 0 ${right + 50} ${bottom + 24}`);
  svg.setAttribute("width", Math.min(right + 50, Math.max(box.clientWidth - 20, (right + 50) * 0.75)));
}

// `focus` is the chosen spans, `only` a word whose arcs alone are shown, and `differs` marks targets in a comparison.
export function drawRecord(box, view, { focus = null, only = null, negatives = true, differs = () => false } = {}) {
  const symbols = Object.entries(view.symbols).map(([label, symbol]) => [label, `${symbol} ${label}`]);
  box.style.minHeight = `${box.clientHeight - 16}px`; // An empty box would shorten the page, and so scroll it.
  box.replaceChildren();
  const keys = drawingFor(view)(box, view, { focus, only, negatives, differs }) ?? symbols;
  const legend = element(box, "div", { class: "legend" });
  for (const [label, text] of keys) element(legend, "span", { class: label ? colourOf(view, label) : "" }, text);
  for (const tree of view.trees) drawTree(box, tree);
  box.style.minHeight = "";
}

// Draws every box that carries its record, and again when its width changes. Choosing a word shows only its arcs.
export function drawAll() {
  for (const box of document.querySelectorAll(".drawing[data-view]")) {
    const [view, focus] = [JSON.parse(box.dataset.view), JSON.parse(box.dataset.focus)];
    const crowded = view.kind === "edge" && drawnTargets(view).length > CROWDED;
    let [width, only] = [0, null];
    const draw = () =>
      drawRecord(box, view, {
        focus,
        only: only ?? (crowded && focus ? focus[0][0] : null),
        negatives: !crowded,
      });
    new ResizeObserver(() => {
      if (width !== box.clientWidth) requestAnimationFrame(draw);
      width = box.clientWidth;
    }).observe(box);
    box.addEventListener("click", (event) => {
      const word = event.target.closest("[data-token]")?.dataset.token;
      only = word === undefined || Number(word) === only ? null : Number(word);
      draw();
    });
    draw();
  }
}
