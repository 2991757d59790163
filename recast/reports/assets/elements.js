// Making and measuring elements. Corpus text enters only through textContent.

export function element(parent, tag, attributes = {}, text = null) {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== null) node.textContent = text;
  return parent.appendChild(node);
}

const ruler = document.createElement("canvas").getContext("2d");
export function textWidth(text, size = 15) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

export const classes = (named) =>
  Object.keys(named)
    .filter((name) => named[name])
    .join(" ");

export const labelSize = (text) => textWidth(text, 11) + 6;
