// Shows the state. Nothing here changes it.
import { element } from "/assets/elements.js";
import { colourOf } from "/assets/targets.js";
import { renderLearner } from "./learner.js";
import { renderRecord, revealChoice } from "./record.js";
import { button, byId, emptied, filters, isRejected, queryWith, showFilters, state } from "./state.js";
import { renderSuggestions } from "./suggestions.js";

const NUMBERED = 9;

// Only the box scrolls, and only if it must; scrollIntoView would move the page.
function keepInSight(box, child) {
  if (
    child &&
    (child.offsetTop < box.scrollTop || child.offsetTop + child.offsetHeight > box.scrollTop + box.clientHeight)
  ) {
    box.scrollTop = child.offsetTop - box.clientHeight / 2;
  }
}

// A rebuild may change the labels and the splits.
function renderChoices(overview, view) {
  const { labels, splits, meanings, symbols, by_token } = overview;
  const drawn = JSON.stringify([labels, splits, Boolean(view)]);
  if (byId("labels").dataset.drawn === drawn) return;
  emptied("labels").dataset.drawn = drawn;
  for (const menu of [filters.label, filters.split]) menu.length = 1;
  for (const menu of [filters.label, emptied("names"), emptied("bulk-label")]) {
    for (const label of labels) element(menu, "option", { title: meanings[label] }, label);
  }
  for (const split of splits) element(filters.split, "option", {}, split);
  labels.slice(0, NUMBERED).forEach((label, n) => {
    const holder = element(byId("labels"), "span", { class: view ? colourOf(view, label) : "" });
    const name = Object.hasOwn(symbols, label) ? `${symbols[label]} ${label} ` : `${label} `;
    const labelButton = element(
      holder,
      "button",
      { type: "button", "data-label": label, title: meanings[label] },
      name,
    );
    element(labelButton, "kbd", {}, n + 1);
  });
  byId("more").hidden = labels.length <= NUMBERED;
  button("remove").hidden = by_token;
}

// Where words were searched for, a row shows them in their context.
function renderRow(records, { id, key, text, context, status, direction }) {
  const names = { href: `?${queryWith({ record: id })}`, "data-record": id, "data-key": key, dir: direction };
  const link = element(element(records, "li"), "a", names, context ? `${context[0]} ` : text);
  if (context) element(link, "mark", {}, context[1]).after(` ${context[2]}`);
  element(link, "small", { class: status }, `${id} · ${status}`);
  if (id === state.view?.id) link.setAttribute("aria-current", "true");
}

function renderSide({ overview, listing }) {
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
  for (const row of listing.rows) renderRow(records, row);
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

function whyNoRecord({ waiting, total }) {
  if (waiting) return `${waiting} record(s) wait for you here. Press n, or choose one from the list.`;
  return total
    ? "Nothing is left to decide in this queue, under these filters."
    : "No record is in this queue, under these filters.";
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
  renderChoices(overview, view);
  showFilters();
  renderSide(state);
  const scrolled = byId("list").scrollTop;
  for (const id of ["about", "notes", "targets", "versions"]) emptied(id);
  const editable = Boolean(view) && !view.versions.length;
  for (const id of ["record", "editing", "choice", "attributes"]) byId(id).hidden = !editable;
  for (const name of ["accept", "reject"]) button(name).disabled = !view;
  byId("undo").textContent = undoName();
  byId("noting").hidden = !view;
  byId("roles").hidden = true;
  if (view) renderRecord(view);
  else byId("about").textContent = state.missing || whyNoRecord(listing);
  renderSuggestions(view);
  if (editable && state.reveals) revealChoice();
  byId("list").scrollTop = scrolled;
  keepInSight(byId("list"), document.querySelector("tr.chosen"));
}
