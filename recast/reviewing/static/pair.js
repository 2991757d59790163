// The view of a minimal pair or an NLI pair. It is accepted as sound or rejected, and has nothing to edit.
import { element } from "/assets/elements.js";
import { byId, filters } from "./state.js";

const LABELS = {
  entailment: "the hypothesis must be true if the premise is",
  contradiction: "the hypothesis must be false if the premise is true",
  neutral: "the premise leaves the hypothesis open",
  "not-entailed": "the hypothesis need not be true if the premise is",
};

function question({ nli }) {
  if (!nli) return "Accept the pair if the good sentence is acceptable, and the bad one is ungrammatical.";
  return `Accept the pair if both sentences are grammatical, and ${LABELS[nli]}.`;
}

// The controls for labels and for the learner have no use here.
function hideEditing() {
  const unused = [filters.label.parentElement, filters.rule.parentElement, byId("bulk-relabel"), byId("bulk-label")];
  unused.push(byId("editing"), byId("choice"), byId("attributes"), byId("list"), document.querySelector("details"));
  unused.push(byId("accuracy"));
  for (const control of unused) control.hidden = true;
  for (const queue of ["useful", "doubtful"]) filters.queue.querySelector(`[value=${queue}]`).hidden = true;
}

export function drawPair(box, view) {
  hideEditing();
  box.replaceChildren();
  const table = element(box, "table", { class: "pair" });
  const names = view.nli ? ["premise", "hypothesis"] : ["good", "bad"];
  view.pair.sentences.forEach((runs, side) => {
    const row = element(table, "tr");
    element(row, "th", { scope: "row" }, names[side]);
    const cell = element(row, "td", { dir: view.direction });
    for (const [words, differs] of runs) {
      // An empty mark shows where the other sentence has more words.
      element(cell, differs ? "mark" : "span", {}, words);
      cell.append(" ");
    }
  });
  element(box, "p", {}, question(view));
  const { rewrite, record } = view.pair;
  element(box, "p", { class: "faint" }, `Made from record ${record}${rewrite ? `, by ${rewrite}` : ""}.`);
}
