// The review page: keys in, one request to the server for each decision.

const $ = (id) => document.getElementById(id);
const filters = $("filters");
let overview = null;
let view = null;
let choice = [[0, 1]]; // one span, or the two of an edge
let active = 0; // the span of the choice that the arrow keys move
let held = []; // edits that wait for the label that they require
let work = Promise.resolve();

// Keys are handled in order, each after the server has answered the one before.
const enqueue = (task) => (work = work.then(task).catch((error) => say(`Not saved: ${error.message}`, true)));
const listed = () => view.targets.filter((target) => isDrawn(view, target));
const chosenTarget = () => listed().findIndex((target) => String(target.spans) === String(choice));

function say(message, refused = false) {
  $("status").textContent = message;
  $("status").className = refused ? "refused" : "";
}

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { code: answer.code });
  return answer;
}

function show(state) {
  if (!overview) {
    for (const label of state.overview.labels) element(filters.label, "option", {}, label);
    for (const split of state.overview.splits) element(filters.split, "option", {}, split);
  }
  const changed = state.record?.number !== view?.number;
  ({ overview, record: view } = state);
  held = [];
  if (view && changed) choose(listed()[0]?.spans ?? [[0, 1]]);
  draw();
}

function choose(spans) {
  choice = spans.map((span) => [...span]);
  active = choice.length - 1;
}

function draw() {
  $("title").textContent = `${overview.task}, reviewed by ${overview.reviewer}`;
  $("progress").textContent = `${overview.decided} of ${overview.records} records decided`;
  $("accuracy").textContent = overview.accuracy;
  for (const id of ["record", "targets", "labels"]) $(id).replaceChildren();
  $("about").textContent = "Nothing is left in this queue under these filters.";
  if (!view) return;
  const flags = view.flags.length ? [`flagged: ${view.flags.join(", ")}`] : [];
  $("about").textContent = [`Record ${view.id}`, view.split, ...flags, ...view.decisions].join(" · ");
  $("record").classList.toggle("rejected", view.rejected);
  drawRecord($("record"), view, { focus: choice });
  $("record").querySelector(".focus")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  view.labels.slice(0, 9).forEach((label, n) => element($("labels"), "span", { class: `key ${colourOf(view, label)}` }, `${n + 1} ${label}`));
  const chosen = chosenTarget();
  listed().forEach((target, n) => {
    const row = element($("targets"), "tr", { class: n === chosen ? "chosen" : "" });
    element(row, "td", {}, target.spans.map((span) => view.tokens.slice(...span).join(" ")).join(" → "));
    element(row, "td", { class: colourOf(view, target.label) }, target.label);
    element(row, "td", {}, target.rule);
    row.onclick = () => (choose(target.spans), draw());
  });
  // Only the list scrolls: scrollIntoView would move the page, and push the sentence above a tall tree out of sight.
  $("list").scrollTop = ($("targets").rows[chosen]?.offsetTop ?? 0) - $("list").clientHeight / 2;
}

async function go(extra = {}) {
  const state = await call(`/api/next?${new URLSearchParams({ ...Object.fromEntries(new FormData(filters)), ...extra })}`);
  if (state.record || !extra.backward) show(state);
}

const decide = async (action, edits = []) =>
  show(await call("/api/decide", { number: view.number, revision: view.revision, queue: filters.queue.value, action, edits }));

async function finish(action) {
  if (held.length) return say("An edit is waiting for the label that it requires; add that, or press Esc.", true);
  const id = view.id;
  await decide(action);
  await go({ after: view.number });
  say(`Saved: ${action}ed record ${id}.`);
}

async function edit(change) {
  const edits = [...held, { spans: choice.map((span) => [...span]), ...change }];
  try {
    await decide("edit", edits);
    if (change.to) choice = change.to;
    say("Saved.");
  } catch (error) {
    if (error.code !== "label-requires") throw error;
    held = edits;
    say(`Not saved yet: ${error.message}. Make that edit now, or press Esc.`, true);
  }
}

const relabel = (label) => label && edit({ kind: overview.multi_label ? "toggle" : "label", label });

function moveEnd(end, step) {
  const to = choice.map((span) => [...span]);
  to[active][end] += step;
  return edit({ kind: "move", to });
}

function moveCursor(step, extend) {
  const [start, end] = choice[active];
  const clamp = (index, low) => Math.max(low, Math.min(view.tokens.length - 1, index));
  const first = extend ? start : clamp(step > 0 ? end : start - 1, 0);
  choice[active] = [first, extend ? clamp(end - 1 + step, start) + 1 : first + 1];
}

const stepTarget = (step) => listed().length && choose(listed().at((chosenTarget() + step) % listed().length).spans);

const KEYS = {
  Enter: () => finish("accept"),
  x: () => finish("reject"),
  n: () => go({ after: view.number }),
  p: () => go({ after: view.number, backward: 1 }),
  ArrowLeft: (event) => moveCursor(-1, event.shiftKey),
  ArrowRight: (event) => moveCursor(1, event.shiftKey),
  ArrowUp: () => stepTarget(-1),
  ArrowDown: () => stepTarget(1),
  l: () => relabel(prompt(`Label (${view.labels.join(", ")})`)),
  e: () => view.kind === "edge" && choose([choice[active], choice[active]]),
  d: () => edit({ kind: "remove" }),
  s: () => (active = (active + 1) % choice.length),
  "[": () => moveEnd(0, -1),
  "]": () => moveEnd(0, 1),
  "{": () => moveEnd(1, -1),
  "}": () => moveEnd(1, 1),
  Escape: () => ((held = []), say("")),
  "/": () => filters.text.focus(),
  u: async () => (show(await call("/api/undo", {})), say("Saved: undone.")),
};
for (let n = 1; n <= 9; n++) KEYS[n] = () => relabel(view.labels[n - 1]);

document.addEventListener("keydown", (event) => {
  if (filters.contains(event.target)) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
  } else if (KEYS[event.key] && !event.metaKey && (!event.ctrlKey || event.altKey)) {
    event.preventDefault();
    enqueue(async () => (view || "u/".includes(event.key)) && (await KEYS[event.key](event), draw()));
  }
});

$("record").addEventListener("click", (event) => {
  const index = Number(event.target.dataset.token);
  if (Number.isInteger(index)) (choice[active] = [index, index + 1]), draw();
});

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("change", (event) => {
  // A filtered sample would no longer be a random one.
  for (const name of ["label", "split", "rule", "text"]) filters[name].disabled = filters.queue.value === "random";
  event.target.blur();
  enqueue(() => go());
});
enqueue(() => go());
