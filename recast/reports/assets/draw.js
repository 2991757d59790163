// Draws one record: spans as highlights, edges as arcs, polarity as arrows, a WH path on its tree.
// Corpus text enters the page only through textContent.

function element(parent, tag, attributes = {}, text = null) {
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

const colourOf = (view, label) => (view.background.includes(label) ? "faint" : `colour${view.labels.indexOf(label) % 7}`);
const covers = (spans, index) => (spans ?? []).some(([start, end]) => start <= index && index < end);
// Of an edge and its inverse, only the one that points right is drawn.
const isDrawn = (view, { label, spans }) => !(label in view.inverses && spans[1][0] < spans[0][0]);

function drawTokens(box, view, focus) {
  let line = element(box, "div", { class: "side" });
  view.tokens.forEach((token, index) => {
    if (index === view.boundary) line = element(box, "div", { class: "side" });
    const target = view.targets.find((candidate) => covers(candidate.spans, index));
    const marked = target && !view.background.includes(target.label) ? `marked ${colourOf(view, target.label)}` : "";
    const title = target ? `${target.label} ${target.rule}` : "";
    const attributes = { class: `token ${marked} ${covers(focus, index) ? "focus" : ""}`, title, "data-token": index };
    element(line, "span", attributes, token + (view.arrows[target?.label] ?? ""));
  });
}

function drawArcs(box, view, focus) {
  const edges = [6];
  view.tokens.forEach((token, i) => edges.push(edges[i] + textWidth(token) + (i + 1 === view.boundary ? 40 : 12)));
  const extent = ([start, end]) => [edges[start], edges[end - 1] + textWidth(view.tokens[end - 1])];
  const middle = (span) => (extent(span)[0] + extent(span)[1]) / 2;
  const rise = ({ spans }) => 10 + 4.5 * Math.sqrt(Math.abs(middle(spans[1]) - middle(spans[0])));
  const targets = view.targets.filter((target) => isDrawn(view, target));
  const base = Math.max(10, ...targets.map(rise)) + 14;
  const svg = element(box, "svg", { width: edges.at(-1), height: base + 28, "font-size": 15 });
  for (const target of targets) {
    const chosen = [target.spans, [...target.spans].reverse()].some((spans) => String(spans) === String(focus));
    const group = element(svg, "g", { class: colourOf(view, target.label), stroke: "currentColor", fill: "none" });
    const [from, to] = target.spans.map(middle);
    const top = base - (rise(target) * 4) / 3;
    const dashes = view.background.includes(target.label) ? "3 3" : "";
    const curve = `M${from} ${base}C${from} ${top} ${to} ${top} ${to} ${base}m-3 -6l3 6l3 -6`;
    element(group, "path", { d: curve, "stroke-width": chosen ? 3.5 : 1.3, "stroke-dasharray": dashes });
    element(group, "title", {}, `${target.label} ${target.rule}`);
    for (const [left, right] of target.spans.map(extent)) element(group, "path", { d: `M${left} ${base + 2}H${right}` });
    if (chosen || targets.length <= 4) {
      const place = { x: Math.max(45, (from + to) / 2), y: base - rise(target) - 4, "text-anchor": "middle", "font-size": 11 };
      element(group, "text", { ...place, fill: "currentColor", stroke: "none" }, target.label);
    }
  }
  view.tokens.forEach((token, index) => {
    const outline = { x: edges[index] - 3, y: base + 4, width: textWidth(token) + 6, height: 21, rx: 4, fill: "#ffe9a8" };
    if (covers(focus, index)) element(svg, "rect", { ...outline, class: "focus" });
    element(svg, "text", { x: edges[index], y: base + 20, "data-token": index }, token);
  });
}

function drawTree(box, tree) {
  const svg = element(box, "svg", { "font-size": 12, "text-anchor": "middle" });
  let right = 0;
  let bottom = 0;
  function place(node, y) {
    const below = (node.children ?? []).map((child) => [child, place(child, y + 38)]);
    let x = below.length ? (below[0][1] + below.at(-1)[1]) / 2 : 0;
    if (!below.length) {
      const width = Math.max(textWidth(node.words, 12), textWidth(node.cat, 12), 30) + 16;
      x = right + width / 2;
      right += width;
      element(svg, "text", { x, y: y + 15, "font-style": "italic" }, node.words);
    }
    for (const [child, childX] of below) {
      const onPath = child.action || child.gap;
      element(svg, "path", { d: `M${x} ${y + 4}L${childX} ${y + 26}`, stroke: onPath ? "#b3411e" : "#aab", "stroke-width": onPath ? 2.5 : 1 });
    }
    element(svg, "text", { x, y, fill: node.action || node.gap ? "#b3411e" : "#556" }, `${node.cat} ${node.action ?? ""}`);
    bottom = Math.max(bottom, y);
    return x;
  }
  place(tree, 22);
  svg.setAttribute("width", right + 50);
  svg.setAttribute("height", bottom + 24);
}

function drawRecord(box, view, { focus = null } = {}) {
  box.replaceChildren();
  (view.kind === "edge" ? drawArcs : drawTokens)(box, view, focus);
  const legend = element(box, "div");
  for (const label of view.labels.filter((name) => view.targets.some((t) => t.label === name && isDrawn(view, t)))) {
    element(legend, "span", { class: `key ${colourOf(view, label)}` }, `${label} ${view.arrows[label] ?? ""}`);
  }
  for (const tree of view.trees) drawTree(box, tree);
}
