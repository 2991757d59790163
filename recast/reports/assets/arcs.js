// Edges, as arcs above the words.
import { endsByWord, piecesOf, placeWords, setEnds, stack } from "./arc-layout.js";
import { drawHandles, laneCount, placeBars } from "./bars.js";
import { classes, element } from "./elements.js";
import { drawWords, lineCanvas, nameSide, WORD_HEIGHT } from "./lines.js";
import { colourOf, covers, describe, drawnTargets, isBackground, sameSpans } from "./targets.js";

const LEVEL = 16; // between one arc and the next above it
const LANE = 7; // between two phrases' bars under the words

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
    element(name, "title", {}, arc.title);
  }
}

// The chosen target's phrase has a handle at each end, to drag.
function drawPhrases(svg, view, bars, top, focus) {
  for (const { target, span, left, right, words, lane } of bars) {
    const chosen = sameSpans(target.spans, focus);
    const y = top + (lane + 0.5) * LANE;
    const group = element(svg, "g", {
      class: `${classes({ phrase: true, focus: chosen })} ${colourOf(view, target.label)}`,
      "data-spans": JSON.stringify(target.spans),
    });
    for (const kind of ["reach", "line"]) element(group, "path", { class: kind, d: `M${left} ${y}H${right}` });
    element(group, "title", {}, `${target.label}: ${view.tokens.slice(...target.phrase).join(" ")}`);
    if (chosen) drawHandles(group, span, words, y);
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
    arc.title = describe(view, target);
    arc.ends = heads.map((word, n) => ({ arc, word, other: heads[1 - n] }));
    return arc;
  });
}

// The words are laid out for the whole graph, so that none moves when only one word's arcs are shown.
export function drawArcs(box, view, options) {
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
  const phrases = all.filter((target) => target.phrase).map((target) => ({ target, span: target.phrase, name: "" }));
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
    const bars = placeBars(lineWords, phrases, width);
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
