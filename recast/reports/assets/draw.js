// Draws one record, for the review page, the report and notebooks. Corpus text enters only through textContent.

const LEVEL = 16; // between one arc and the next above it
const PORT = 8; // between two arcs' ends on one word
const WORD_HEIGHT = 24;
const MARGIN = 14; // at each side, where an arc leaves its line
const GUTTER = 130;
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

function drawTokens(box, view, { focus, differs }) {
  const labelOf = view.tokens.map((_, index) => view.targets.filter((target) => covers(target.spans, index)));
  const names = labelOf.map((targets) => targets.map((target) => target.label).join(" + "));
  let side = null;
  view.tokens.forEach((token, index) => {
    const opens = index === 0 || index === view.boundary;
    if (opens && view.boundary) element(box, "div", { class: "side-name" }, SIDES[Number(index > 0)]);
    if (opens) side = element(box, "div", { class: "side" });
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

// Each word's line and place. A word is wide enough for the ends of all its arcs.
function placeWords(view, arcs, width) {
  const words = view.tokens.map((token) => ({ token, ends: [] }));
  for (const arc of arcs) for (const end of arc.ends) words[end.word].ends.push(end);
  let [line, x] = [0, MARGIN];
  words.forEach((word, index) => {
    word.width = Math.max(textWidth(word.token) + 10, PORT * (word.ends.length + 1));
    // An arc that leaves its line needs room for its label, clear of the word's other arcs.
    const gutter = Math.min(GUTTER, width / 5);
    const edge = word.ends.filter((end) => end.other > index).length > 1 ? gutter : MARGIN;
    if (index > 0 && (index === view.boundary || x + word.width > width - edge)) [line, x] = [line + 1, MARGIN];
    if (word.ends.length > 1 && word.ends.some((end) => words[end.other].line < line)) x = Math.max(x, gutter);
    Object.assign(word, { line, x });
    x += word.width + 4;
    // Ends of arcs that go left stand on the left, the longest innermost, so that arcs of one word do not cross.
    const turn = (end) => (end.other < index ? -end.other - 1e6 : -end.other);
    word.ends.sort((a, b) => turn(a) - turn(b));
    const gap = word.width / (word.ends.length + 1);
    for (const [n, end] of word.ends.entries()) Object.assign(end, { line, x: word.x + (n + 1) * gap });
  });
  return words;
}

// An arc between two lines has a piece on each, which runs to the margin and names the far word.
function piecesOf(arc, view, width) {
  const [first, last] = [...arc.ends].sort((a, b) => a.line - b.line || a.x - b.x);
  if (first.line === last.line)
    return [{ arc, line: first.line, from: first.x, to: last.x, ends: [first, last], text: arc.name }];
  return [first, last].map((end) => {
    const far = view.tokens
      .slice(...arc.target.spans[Number(end === arc.ends[0])])
      .join(" ")
      .slice(0, 24);
    const text = end === arc.ends[0] ? `${arc.name} → ${far}` : `${far} → ${arc.name}`;
    return {
      arc,
      line: end.line,
      from: end === first ? end.x : 0,
      to: end === first ? width : end.x,
      ends: [end],
      text,
    };
  });
}

// A piece lies above every shorter one that it, or its label, overlaps.
function stack(pieces, width) {
  pieces.sort((a, b) => a.to - a.from - (b.to - b.from));
  pieces.forEach((piece, n) => {
    piece.size = textWidth(piece.text, 11) + 6;
    const centred = (piece.from + piece.to - piece.size) / 2;
    const nearEnd =
      piece.from === 0 ? Math.max(centred, piece.to - piece.size - 10) : Math.min(centred, piece.from + 10);
    piece.label = Math.max(0, Math.min(width - piece.size, piece.ends.length === 2 ? centred : nearEnd));
    [piece.left, piece.right] = [Math.min(piece.from, piece.label), Math.max(piece.to, piece.label + piece.size)];
    const taken = pieces.slice(0, n).filter((other) => other.left < piece.right + 3 && piece.left < other.right + 3);
    const under = taken.filter((other) => other.from < piece.to && piece.from < other.to);
    piece.level = 1 + Math.max(0, ...under.map((other) => other.level));
    while (taken.some((other) => other.level === piece.level)) piece.level += 1;
  });
}

function drawLine(box, words, pieces, width, focus) {
  const base = Math.max(0, ...pieces.map((piece) => piece.level)) * LEVEL + 14;
  const svg = element(box, "svg", {
    width: "100%",
    viewBox: `0 0 ${width} ${base + WORD_HEIGHT + 4}`,
    "font-size": 15,
  });
  const [arcs, names] = [element(svg, "g"), element(svg, "g")];
  for (const { arc, from, to, ends, level, text, label, size } of pieces) {
    const top = base - 6 - level * LEVEL + LEVEL / 2;
    const attributes = (kind) => ({ class: `${kind} ${arc.classes}`, "data-spans": JSON.stringify(arc.target.spans) });
    const group = element(arcs, "g", attributes("arc"));
    const d = `M${from} ${top}H${to}${ends.map((end) => `M${end.x} ${top}V${base}`).join("")}`;
    for (const kind of ["reach", "line"]) element(group, "path", { class: kind, d });
    if (ends.includes(arc.ends[1])) element(group, "path", { class: "head", d: `M${arc.ends[1].x} ${base}l-3 -6h6z` });
    const name = element(names, "g", attributes("name"));
    element(name, "rect", { x: label, y: top - 7, width: size, height: 14, rx: 3 });
    element(name, "text", { x: label + 3, y: top + 4 }, text);
    element(name, "title", {}, `${arc.target.label} ${arc.target.rule}`);
  }
  for (const word of words) {
    const group = element(svg, "g", {
      class: classes({ word: true, focus: covers(focus, word.index) }),
      "data-token": word.index,
    });
    element(group, "rect", { x: word.x, y: base + 2, width: word.width, height: WORD_HEIGHT - 2, rx: 4 });
    element(group, "text", { x: word.x + word.width / 2, y: base + 18, "text-anchor": "middle" }, word.token);
    const joined = element(group, "path", { stroke: "currentColor", "stroke-width": 2 });
    if (word.inPhrase) joined.setAttribute("d", `M${word.x - 2} ${base + 1}h${word.width + 4}`);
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

function drawArcs(box, view, { focus, differs, negatives, only }) {
  const wanted = (target) =>
    sameSpans(target.spans, focus) ||
    ((negatives || !isBackground(view, target.label)) && (only === null || covers(target.spans, only)));
  const targets = drawnTargets(view, focus).filter(wanted);
  const nameOf = shortNames(view, targets.length > 6);
  const arcs = targets.map((target) => {
    const heads = target.spans.map(([, end]) => end - 1);
    const state = {
      focus: sameSpans(target.spans, focus),
      background: isBackground(view, target.label),
      differs: differs(target),
    };
    const ends = heads.map((word, n) => ({ word, other: heads[1 - n] }));
    return { target, ends, name: nameOf(target.label), classes: `${colourOf(view, target.label)} ${classes(state)}` };
  });
  const width = Math.max(280, box.clientWidth - 20);
  const words = placeWords(view, arcs, width);
  const phrases = targets.flatMap((target) => target.spans.filter(([start, end]) => end - start > 1));
  for (const [index, word] of words.entries()) Object.assign(word, { index, inPhrase: covers(phrases, index) });
  const pieces = arcs.flatMap((arc) => piecesOf(arc, view, width));
  for (let line = 0; line <= words.at(-1).line; line++) {
    const [ownWords, ownPieces] = [words, pieces].map((all) => all.filter((one) => one.line === line));
    if (view.boundary && [0, view.boundary].includes(ownWords[0].index))
      element(box, "div", { class: "side-name" }, SIDES[Number(line > 0)]);
    stack(ownPieces, width);
    drawLine(box, ownWords, ownPieces, width, focus);
  }
  const shortened = [...new Set(targets.map((target) => target.label))].filter((label) => nameOf(label) !== label);
  return shortened.map((label) => [label, `${nameOf(label)}: ${label}`]);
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
  const keys =
    (view.kind === "edge" ? drawArcs : drawTokens)(box, view, { focus, only, negatives, differs }) ?? symbols;
  const legend = element(box, "div", { class: "legend" });
  for (const [label, text] of keys) element(legend, "span", { class: colourOf(view, label) }, text);
  for (const tree of view.trees) drawTree(box, tree);
  box.style.minHeight = "";
}

// Draws every box that carries its record, and again when its width changes. Choosing a word shows only its arcs.
export function drawAll() {
  for (const box of document.querySelectorAll(".drawing[data-view]")) {
    const [view, focus] = [JSON.parse(box.dataset.view), JSON.parse(box.dataset.focus)];
    const crowded = view.kind === "edge" && drawnTargets(view).length > 12;
    let [width, only] = [0, null];
    const draw = () =>
      drawRecord(box, view, {
        focus,
        only: only ?? (crowded && focus ? focus[0][0] : null),
        negatives: !crowded || only !== null,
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
