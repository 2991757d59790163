// Shows the state. Nothing here changes it.
import { drawRecord } from "/assets/draw.js";
import { element } from "/assets/elements.js";
import { colourOf, isBackground, sameSpans } from "/assets/targets.js";
import { renderLearner } from "./learner.js";
import { drawPair } from "./pair.js";
import { byId, chosenTarget, filters, isRejected, listedTargets, queryWith, showFilters, state } from "./state.js";

const NUMBERED = 9;
const button = (name) => document.querySelector(`[data-do=${name}]`);
// Right-to-left words are set apart, or they would carry the arrows and labels beside them along.
const isolated = (view, words) => (view.direction === "rtl" ? `\u2067${words}\u2069` : words);
const phraseOf = (view, span) => isolated(view, view.tokens.slice(...span).join(" "));
const wordsOf = (view, spans) => spans.map((span) => phraseOf(view, span)).join(" → ");

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

// Only the box scrolls, and only if it must; scrollIntoView would move the page.
function keepInSight(box, child) {
  if (
    child &&
    (child.offsetTop < box.scrollTop || child.offsetTop + child.offsetHeight > box.scrollTop + box.clientHeight)
  ) {
    box.scrollTop = child.offsetTop - box.clientHeight / 2;
  }
}

function renderOnce({ labels, splits, meanings, by_token }, view) {
  for (const label of labels)
    for (const parent of [filters.label, byId("names"), byId("bulk-label")]) element(parent, "option", {}, label);
  for (const split of splits) element(filters.split, "option", {}, split);
  labels.slice(0, NUMBERED).forEach((label, n) => {
    const holder = element(byId("labels"), "span", { class: view ? colourOf(view, label) : "" });
    element(
      element(holder, "button", { type: "button", "data-label": label, title: meanings[label] }, `${label} `),
      "kbd",
      {},
      n + 1,
    );
  });
  byId("more").hidden = labels.length <= NUMBERED;
  button("remove").hidden = by_token;
}

function renderSide({ overview, listing, view }) {
  byId("title").textContent = `${overview.task}, reviewed by ${overview.reviewer}`;
  byId("progress").textContent = `${overview.decided} of ${overview.records} records decided`;
  byId("accuracy").textContent = overview.accuracy;
  renderLearner(overview.learner);
  const { queue, text, label, rule } = state.query;
  byId("bulk").hidden = !["doubtful", "all"].includes(queue) || ![text?.trim(), label, rule].some(Boolean);
  const counts = Object.entries(listing.counts).map(([status, count]) => `${count} ${status}`);
  byId("counts").textContent = `${listing.total} listed${counts.length ? ": " : ""}${counts.join(", ")}`;
  const [records, scrolled] = [byId("records"), byId("records").scrollTop];
  records.replaceChildren();
  for (const row of listing.rows) {
    const link = element(
      element(records, "li"),
      "a",
      { href: `?${queryWith({ record: row.id })}`, "data-record": row.id, "data-key": row.key, dir: "auto" },
      row.text,
    );
    element(link, "small", { class: row.status }, `${row.id} · ${row.status}`);
    if (row.id === view?.id) link.setAttribute("aria-current", "true");
  }
  records.scrollTop = scrolled;
  keepInSight(records, records.querySelector("[aria-current]"));
  button("earlier").disabled = listing.start <= 0;
  button("later").disabled = listing.start + listing.size >= listing.total;
  const rules = emptied("rules");
  if (overview.rules.length) element(rules, "caption", {}, "Rules corrected most, in records");
  for (const cells of overview.rules) {
    const row = element(rules, "tr");
    for (const cell of cells) element(row, "td", {}, cell);
  }
}

function renderVersions(view) {
  const box = byId("versions");
  view.versions.forEach((version, n) => {
    element(box, "h2", {}, `${version.reviewer}${version.rejected ? " rejected it" : ""} `);
    element(
      element(box.lastChild, "button", { type: "button", "data-version": n }, "Keep this version "),
      "kbd",
      {},
      n + 1,
    );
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

// A field for each attribute that the chosen target may have: a menu, or where any text will do, a box.
function renderAttributes(target) {
  const box = emptied("attributes");
  for (const [name, { values, labels, description }] of Object.entries(state.overview.attributes)) {
    if (!target || (labels.length && !labels.includes(target.label))) continue;
    const caption = element(box, "label", { title: description }, `${name} `);
    const names = { "data-attribute": name, "data-of": JSON.stringify(target.spans) };
    const field = element(caption, values.length ? "select" : "input", names);
    for (const value of values.length ? ["", ...values] : []) element(field, "option", { value }, value || "not set");
    field.value = target.attributes[name] ?? "";
  }
}

function targetWords(view, target) {
  if (target.phrase) return wordsOf(view, [...target.spans.slice(0, -1), target.phrase]);
  if (!target.words || view.by_token) return wordsOf(view, target.spans);
  return target.words.map((words) => isolated(view, words)).join(" → ");
}

export function renderDrawing() {
  const { view, choice, negatives } = state;
  if (view.pair) return drawPair(byId("record"), view);
  const only = view.kind === "edge" && choice.length === 1 ? choice[0][0] : null;
  keepingPlace(() => drawRecord(byId("record"), view, { focus: choice, negatives, only }));
  const target = chosenTarget();
  let about = choice.length === 2 ? ": no edge yet; give it a label" : "";
  const labels = view.targets.filter((one) => sameSpans(one.spans, choice)).map((one) => one.label);
  if (target) about = `: ${labels.join(" + ")}${target.rule ? ` (${target.rule})` : ""}`;
  if (target?.phrase) about += `; the whole phrase is “${wordsOf(view, [target.phrase])}”`;
  byId("choice").textContent = choice.length ? `Chosen: ${wordsOf(view, choice)}${about}` : "Nothing is chosen.";
  renderAttributes(target);
}

function renderRecord(view) {
  const about = byId("about");
  about.append(`Record ${view.id} · ${view.split} · ${view.nli ? `${view.nli} · ` : ""}`);
  element(about, "b", { class: view.status }, view.status);
  if (view.decisions.length) about.append(` (${view.decisions.join("; ")})`);
  if (view.proposed) element(about, "b", { class: "proposed" }, " · the labels are the learner's proposal");
  else if (view.waiting) about.append(" · it has no labels yet");
  byId("record").classList.toggle("proposed", view.proposed);
  if (view.flags.length) element(about, "span", { class: "flags" }, ` · flagged: ${view.flags.join(", ")}`);
  byId("notes").textContent = view.notes.join(" · ");
  for (const control of document.querySelectorAll(".for-edges")) control.hidden = view.kind !== "edge";
  button("negatives").hidden ||= !view.labels.some((label) => isBackground(view, label));
  button("negatives").setAttribute("aria-pressed", state.negatives);
  if (view.versions.length) return renderVersions(view);
  byId("record").classList.toggle("rejected", view.rejected);
  renderDrawing();
  for (const target of listedTargets()) {
    const row = element(byId("targets"), "tr", {
      class: sameSpans(target.spans, state.choice) ? "chosen" : "",
      "data-spans": JSON.stringify(target.spans),
    });
    element(row, "td", {}, targetWords(view, target));
    element(row, "td", { class: colourOf(view, target.label) }, target.label);
    const attributes = Object.entries(target.attributes ?? {}).map(([name, value]) => `${name}: ${value}`);
    element(row, "td", {}, [target.rule, target.about, ...attributes].filter(Boolean).join(" · "));
  }
}

function whyNoRecord({ learner }) {
  if (learner?.busy) return "The learner is choosing records; the first will appear here.";
  return "Nothing is left to decide in this queue, under these filters.";
}

function undoName() {
  const { view, held, overview } = state;
  if (held.length) return "Undo";
  if (overview.last?.batch) return `Undo ${overview.last.batch} in bulk`;
  if (isRejected(view)) return "Restore";
  return view?.own || !overview.last ? "Undo" : `Undo record ${overview.last.id}`;
}

export function render() {
  const { overview, view, listing } = state;
  if (!listing) return;
  if (!byId("labels").children.length) renderOnce(overview, view);
  showFilters();
  renderSide(state);
  const scrolled = byId("list").scrollTop;
  for (const id of ["about", "notes", "targets", "versions"]) emptied(id);
  const editable = Boolean(view) && !view.versions.length;
  for (const id of ["record", "editing", "choice", "attributes"]) byId(id).hidden = !editable;
  for (const name of ["accept", "reject", "next"]) button(name).disabled = !view;
  byId("undo").textContent = undoName();
  byId("noting").hidden = !view;
  if (view) renderRecord(view);
  else byId("about").textContent = state.missing || whyNoRecord(overview);
  byId("list").scrollTop = scrolled;
  keepInSight(byId("list"), document.querySelector("tr.chosen"));
}
