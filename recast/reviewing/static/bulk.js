// Accepting or relabelling the hits of a search, after a preview in which each can be left out.
import { element } from "/assets/elements.js";
import { call, open, requireSaved } from "./moving.js";
import { byId, emptied, inSight, queryWith, say, state } from "./state.js";
import { changeScene, enqueue, saving } from "./turns.js";

const dialog = byId("preview");
let previewed = null; // the request that the dialog stands for

const boxes = () => [...byId("preview-rows").querySelectorAll("input")];

function countTicked() {
  const { label, skipped } = previewed;
  const ticked = boxes().filter((box) => box.checked);
  const records = new Set(ticked.map((box) => box.dataset.of)).size;
  const what = label ? `Label ${ticked.length} hit(s) ${label}, in` : "Accept";
  const others = skipped ? ` ${skipped} more stay as they are: decided, unchanged or not allowed.` : "";
  byId("preview-title").textContent = `${what} ${records} record(s)?${others}`;
  byId("preview-confirm").disabled = !ticked.length;
  byId("preview-all").checked = ticked.length === boxes().length;
}

function showHits(hits, label) {
  const rows = emptied("preview-rows");
  for (const { hit, id, context, old, direction } of hits) {
    const row = element(rows, "tr");
    const names = { type: "checkbox", value: hit, "data-of": id, "aria-label": `${id}: ${context[1]}` };
    element(element(row, "td"), "input", names).checked = true;
    element(row, "td", { class: "faint" }, id);
    const fromLeft = direction === "rtl" ? [...context].reverse() : context;
    for (const [n, kind] of ["left", "keyword", "right"].entries()) {
      element(row, "td", { class: kind, dir: direction }, fromLeft[n]);
    }
    element(row, "td", { class: "change" }, label ? `${old || "no label"} → ${label}` : old);
  }
  countTicked();
  dialog.showModal();
}

async function preview(label) {
  requireSaved();
  const path = `/api/bulk?${queryWith({})}`;
  const { seen, skipped, rows } = await call(path, { label });
  previewed = { path, label, seen, skipped };
  showHits(rows, label);
}

async function confirm() {
  const { path, label, seen } = previewed;
  const without = boxes()
    .filter((box) => !box.checked)
    .map((box) => box.value);
  const { count } = await saving(call(path, { label, seen, without }));
  changeScene();
  const done = label ? "relabelled, and wait to be accepted" : "accepted";
  say(`Saved: ${count} record(s) are ${done}. Undo takes all of it back.`);
  if (state.view) await open(inSight());
}

byId("bulk-accept").addEventListener("click", () => enqueue(() => preview(null)));
byId("bulk-relabel").addEventListener("click", () => enqueue(() => preview(byId("bulk-label").value)));
byId("preview-rows").addEventListener("change", countTicked);
byId("preview-all").addEventListener("change", ({ target }) => {
  for (const box of boxes()) box.checked = target.checked;
  countTicked();
});
byId("preview-cancel").addEventListener("click", () => dialog.close());
byId("preview-confirm").addEventListener("click", (event) => {
  if (event.detail > 1 || !dialog.open) return;
  dialog.close();
  enqueue(confirm);
});
// The button that opened the dialog gets the focus back, and Enter should accept next, not open it again.
dialog.addEventListener("close", () => document.activeElement.blur());
