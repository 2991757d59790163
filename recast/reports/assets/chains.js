// Coreference, as mentions that have the colour and the number of their chain.
import { drawBars } from "./bars.js";
import { sameSpans } from "./targets.js";

// Each mention in the order of the text, with the number of its chain, or 0 if it is linked to no other.
export function mentionsOf(view) {
  const spans = view.targets.flatMap((target) => target.spans).sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  const mentions = new Map(spans.map((span) => [String(span), { span, chain: 0, linked: [] }]));
  for (const target of view.targets.filter(({ label }) => label === view.chains)) {
    const [first, second] = target.spans.map((span) => mentions.get(String(span)));
    first.linked.push(second);
    second.linked.push(first);
  }
  function spread(mention, chain) {
    if (mention.chain) return;
    mention.chain = chain;
    for (const other of mention.linked) spread(other, chain);
  }
  let chains = 0;
  for (const mention of mentions.values()) if (mention.linked.length && !mention.chain) spread(mention, ++chains);
  return [...mentions.values()];
}

export const chainColour = (chain) => (chain ? `colour${(chain - 1) % 7}` : "faint");

export function drawChains(box, view, { focus, differs, editable }) {
  const differing = view.targets.filter(differs).flatMap((target) => target.spans);
  const bars = mentionsOf(view).map(({ span, chain }) => ({
    span,
    spans: [span],
    name: chain ? String(chain) : "–",
    colour: `${chainColour(chain)} ${chain ? "linked" : ""}`,
    title: chain ? `A mention of chain ${chain}` : "A mention that is linked to no other here",
    focus: (focus ?? []).some((chosen) => sameSpans(chosen, span)),
    hasHandles: editable && sameSpans(focus, [span]),
    differs: differing.some((other) => sameSpans(other, span)),
  }));
  drawBars(box, view, bars, { focus });
  return [[null, `Mentions with one number are ${view.chains}.`]];
}
