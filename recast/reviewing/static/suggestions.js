// What the learner and language models would change. Each suggestion stands beside the labels until it is taken.
import { element } from "/assets/elements.js";
import { colourOf } from "/assets/targets.js";
import { highlight, wordsOf } from "./record.js";
import { byId, openSuggestions, state } from "./state.js";

function renderChange(cell, view, { old, old_spans, labels, spans }) {
  const moves = old_spans && String(old_spans) !== String(spans);
  if (old.length) element(cell, "del", {}, old.join(" + ") + (moves ? ` on ${wordsOf(view, old_spans)}` : ""));
  cell.append(old.length ? " → " : "add ");
  if (labels.length) element(cell, "b", { class: colourOf(view, labels[0]) }, labels.join(" + "));
  else cell.append("no label");
}

function renderRow(table, view, suggestion, isFirst) {
  const { id, spans, author, confidence, basis, details } = suggestion;
  const row = element(table, "tr");
  const buttons = element(row, "td");
  for (const [kind, name, key] of [
    ["take", "Take ", "g"],
    ["leave", "Leave ", "z"],
  ]) {
    const button = element(buttons, "button", { type: "button", [`data-${kind}`]: id }, name);
    if (isFirst) element(button, "kbd", {}, key);
  }
  element(row, "td", {}, wordsOf(view, spans));
  renderChange(element(row, "td"), view, suggestion);
  if (details) element(row.lastChild, "small", {}, ` ${details}`);
  const sureness = confidence === null ? "not measured" : `${Math.round(100 * confidence)}%`;
  element(row, "td", { title: basis }, `${author}, ${sureness}`);
  row.addEventListener("pointerenter", () => highlight(spans));
  row.addEventListener("pointerleave", () => highlight(state.choice));
}

export function renderSuggestions(view) {
  const suggestions = view && !view.versions.length ? openSuggestions() : [];
  const table = byId("suggested");
  table.replaceChildren();
  for (const [place, suggestion] of suggestions.entries()) renderRow(table, view, suggestion, place === 0);
  byId("suggestions").hidden = !suggestions.length;
  byId("suggestion-count").textContent = `${suggestions.length} suggestion(s), which Accept does not take.`;
  byId("take-all").textContent = `Take all from ${suggestions[0]?.author}`;
}
