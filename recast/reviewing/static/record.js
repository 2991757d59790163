// Shows the record in sight: its drawing, its targets, and what is chosen. Nothing here changes the state.
import { drawRecord } from "/assets/draw.js";
import { element } from "/assets/elements.js";
import { predicatesOf } from "/assets/roles.js";
import { colourOf, covers, describe, isBackground, sameSpans } from "/assets/targets.js";
import { drawPair } from "./pair.js";
import { button, byId, chosenTarget, emptied, listedTargets, openSuggestions, shownPredicate, state } from "./state.js";

// Right-to-left words are set apart, or they would carry the arrows and labels beside them along.
const isolated = (view, words) => (view.direction === "rtl" ? `\u2067${words}\u2069` : words);
const phraseOf = (view, span) => isolated(view, view.tokens.slice(...span).join(" "));
export const wordsOf = (view, spans) => spans.map((span) => phraseOf(view, span)).join(" → ");

function markWords(mark, spans) {
  for (const word of byId("record").querySelectorAll("[data-token]")) {
    word.classList.toggle(mark, covers(spans, Number(word.dataset.token)));
  }
}

export const highlight = (spans) => markWords("focus", spans);

function renderVersions(view) {
  const box = byId("versions");
  view.versions.forEach((version, n) => {
    const heading = element(box, "h2", {}, `${version.reviewer}${version.rejected ? " rejected it" : ""} `);
    element(element(heading, "button", { type: "button", "data-version": n }, "Keep this version "), "kbd", {}, n + 1);
    const has = (other, { spans, label }) =>
      other.rejected || other.targets.some((own) => own.label === label && sameSpans(own.spans, spans));
    const differs = (target) => !view.versions.every((other) => has(other, target));
    const draw = version.pair ? drawPair : drawRecord;
    draw(element(box, "div", { class: `drawing ${version.rejected ? "rejected" : ""}` }), version, { differs });
  });
  if (!view.pair) element(box, "p", { class: "faint" }, "Dashed outlines mark where the versions differ.");
}

// Whatever the new drawing adds above it, the word that was clicked last stays where it is on the screen.
function keepingPlace(draw) {
  const top = () => byId("record").querySelector(`[data-token="${state.clicked}"]`)?.getBoundingClientRect().top;
  const before = top();
  draw();
  if (before !== undefined && top() !== undefined) scrollBy(0, top() - before);
}

// Scrolls the page just so far that the chosen target is neither under the top bar nor below the window.
export function revealChoice() {
  const [start] = state.choice[state.active] ?? [];
  const drawn = byId("record").querySelector(":is(.name, .span).focus");
  const place = (drawn ?? byId("record").querySelector(`[data-token="${start}"]`))?.getBoundingClientRect();
  if (!place) return;
  const room = 60; // for the words above a bar, or below an arc's label
  const top = Math.max(0, byId("bar").getBoundingClientRect().bottom);
  if (place.top - room < top) scrollBy(0, place.top - room - top);
  else if (place.bottom + room > innerHeight) scrollBy(0, place.bottom + room - innerHeight);
}

// A field for each attribute that the chosen target may have: a menu, or where any text will do, a box.
function renderAttributes(target) {
  const box = emptied("attributes");
  if (!target) return;
  const of = JSON.stringify(target.spans);
  for (const [name, { values, labels, description }] of Object.entries(state.overview.attributes)) {
    if (labels.length && !labels.includes(target.label)) continue;
    const caption = element(box, "label", { title: description }, `${name} `);
    const field = element(caption, values.length ? "select" : "input", { "data-attribute": name, "data-of": of });
    for (const value of values.length ? ["", ...values] : []) element(field, "option", { value }, value || "not set");
    field.value = target.attributes?.[name] ?? "";
  }
  if (!target.variants) return;
  const menu = element(element(box, "label", {}, "Position "), "select", { id: "variant", "data-of": of });
  for (const name of target.variants) element(menu, "option", { value: name }, name);
  menu.value = target.variant;
}

function renderPredicates(view) {
  const box = emptied("predicates");
  const predicates = predicatesOf(view);
  byId("roles").hidden = !predicates.length;
  button("allRoles").setAttribute("aria-pressed", state.allRoles);
  for (const { span, name } of predicates) {
    const pressed = { "aria-pressed": sameSpans(span, shownPredicate()) };
    element(box, "button", { type: "button", "data-spans": JSON.stringify([span]), ...pressed }, name);
  }
}

function choiceInWords(view) {
  const { choice } = state;
  if (!choice.length) return "Nothing is chosen.";
  const target = chosenTarget();
  const words = `Chosen: ${wordsOf(view, choice)}`;
  if (!target) return choice.length === 2 ? `${words}: no edge yet; give it a label` : words;
  const labels = view.targets.filter((one) => sameSpans(one.spans, choice)).map((one) => one.label);
  const phrase = target.phrase && `the whole phrase is “${wordsOf(view, [target.phrase])}”`;
  const meaning = Object.hasOwn(view.meanings, target.label) && view.meanings[target.label];
  const labelled = `${words}: ${labels.join(" + ") || target.label}${target.rule ? ` (${target.rule})` : ""}`;
  return [labelled, phrase, target.about, meaning].filter(Boolean).join(" · ");
}

export function renderDrawing() {
  const { view, choice, negatives } = state;
  if (view.pair) return drawPair(byId("record"), view);
  const only = view.kind === "edge" && choice.length === 1 ? choice[0][0] : null;
  const options = { focus: choice, negatives, only, predicate: shownPredicate(), editable: true };
  keepingPlace(() => drawRecord(byId("record"), view, options));
  markWords(
    "suggested",
    openSuggestions().map(({ spans }) => spans.at(view.one_head ? 0 : -1)),
  );
  byId("choice").textContent = choiceInWords(view);
  byId("choice").title = choiceInWords(view);
  renderAttributes(chosenTarget());
  renderPredicates(view);
}

function targetWords(view, target) {
  if (target.phrase) return wordsOf(view, [...target.spans.slice(0, -1), target.phrase]);
  if (!target.words || view.by_token) return wordsOf(view, target.spans);
  return target.words.map((words) => isolated(view, words)).join(" → ");
}

function renderTargets(view) {
  for (const target of listedTargets()) {
    const row = element(byId("targets"), "tr", {
      class: sameSpans(target.spans, state.choice) ? "chosen" : "",
      "data-spans": JSON.stringify(target.spans),
      title: describe(view, target),
    });
    element(row, "td", {}, targetWords(view, target));
    element(row, "td", { class: target.colour ?? colourOf(view, target.label) }, target.label);
    const attributes = Object.entries(target.attributes ?? {}).map(([name, value]) => `${name}: ${value}`);
    element(row, "td", {}, [target.rule, target.about, ...attributes].filter(Boolean).join(" · "));
  }
}

export function renderRecord(view) {
  const about = byId("about");
  about.append(`Record ${view.id} · ${view.split} · ${view.nli ? `${view.nli} · ` : ""}`);
  element(about, "b", { class: view.status }, view.status);
  if (view.decisions.length) about.append(` (${view.decisions.join("; ")})`);
  if (view.answered_by) about.append(` · the labels are those of ${view.answered_by}`);
  else if (view.waiting) about.append(" · it has no labels yet");
  if (view.flags.length) element(about, "span", { class: "flags" }, ` · flagged: ${view.flags.join(", ")}`);
  const suggested = openSuggestions().length;
  if (suggested) element(about, "b", { class: "suggesting" }, ` · ${suggested} suggestion(s) below`);
  byId("notes").textContent = view.notes.join(" · ");
  for (const control of document.querySelectorAll(".for-edges")) control.hidden = view.kind !== "edge" || view.chains;
  button("negatives").hidden ||= !view.labels.some((label) => isBackground(view, label));
  button("negatives").setAttribute("aria-pressed", state.negatives);
  if (view.versions.length) return renderVersions(view);
  byId("record").classList.toggle("rejected", view.rejected);
  renderDrawing();
  renderTargets(view);
}
