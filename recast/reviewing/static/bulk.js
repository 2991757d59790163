// Accepting or relabelling all the results of a search, after a preview.
import { element } from "/assets/elements.js";
import { call, open, requireSaved } from "./moving.js";
import { byId, inSight, queryWith, say, state } from "./state.js";
import { changeScene, enqueue } from "./turns.js";

const dialog = byId("preview");
let previewed = null; // the request that the dialog stands for

function showPreview(plan, label) {
  const what = label ? `Label these words ${label} in` : "Accept";
  const skipped = plan.skipped ? ` ${plan.skipped} more stay as they are: decided, unchanged or not allowed.` : "";
  const cut = plan.rows.length < plan.count ? ` The first ${plan.rows.length} are listed.` : "";
  byId("preview-title").textContent = `${what} ${plan.count} record(s)?${skipped}${cut}`;
  const rows = byId("preview-rows");
  rows.replaceChildren();
  for (const { id, words, text } of plan.rows) {
    const row = element(rows, "tr");
    for (const cell of [id, words.join(", "), text]) element(row, "td", { dir: "auto" }, cell);
  }
  byId("preview-confirm").disabled = plan.count === 0;
  dialog.showModal();
}

async function preview(label) {
  requireSaved();
  const path = `/api/bulk?${queryWith({})}`;
  const plan = await call(path, { label });
  previewed = { path, label, seen: plan.seen };
  showPreview(plan, label);
}

async function confirm() {
  const { path, label, seen } = previewed;
  const { count } = await call(path, { label, seen });
  changeScene();
  if (state.view) await open(inSight());
  say(
    `Saved: ${count} record(s) are ${label ? "relabelled, and wait to be accepted" : "accepted"}. Undo takes all of it back.`,
  );
}

byId("bulk-accept").addEventListener("click", () => enqueue(() => preview(null)));
byId("bulk-relabel").addEventListener("click", () => enqueue(() => preview(byId("bulk-label").value)));
byId("preview-cancel").addEventListener("click", () => dialog.close());
byId("preview-confirm").addEventListener("click", (event) => {
  if (event.detail > 1 || !dialog.open) return;
  dialog.close();
  enqueue(confirm);
});
// The button that opened the dialog gets the focus back, and Enter should accept next, not open it again.
dialog.addEventListener("close", () => document.activeElement.blur());
