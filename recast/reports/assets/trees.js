// A diagram of phrases, under a record.
import { element, textWidth } from "./elements.js";

export function drawTree(box, tree) {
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
