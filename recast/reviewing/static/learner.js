// Shows the learner's state, and its score as the reviews add up.
import { element } from "/assets/elements.js";
import { byId } from "./state.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM] = [260, 96, 26, 16];

function drawCurve(box, history, rule) {
  const most = Math.max(...history.map(([records]) => records));
  const x = (records) => LEFT + ((WIDTH - LEFT - 8) * records) / most;
  const y = (f1) => 6 + ((HEIGHT - BOTTOM - 6) * (100 - f1)) / 100;
  const svg = element(box, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "font-size": 10 });
  element(svg, "title", {}, "The learner's F1 by the number of reviewed records");
  element(svg, "path", { class: "axis", d: `M${LEFT} ${y(100)}V${y(0)}H${x(most)}` });
  for (const f1 of [0, 50, 100]) element(svg, "text", { x: LEFT - 4, y: y(f1) + 3, "text-anchor": "end" }, f1);
  element(svg, "text", { x: x(most), y: HEIGHT - 3, "text-anchor": "end" }, `${most} records`);
  if (rule !== null) {
    element(svg, "path", { class: "axis rule", d: `M${LEFT} ${y(rule)}H${x(most)}` });
    element(svg, "text", { x: LEFT + 4, y: y(rule) + 11 }, "the rule");
  }
  const points = history.map(([records, f1]) => `${x(records)} ${y(f1)}`);
  element(svg, "path", { class: "curve", d: `M${points.join("L")}` });
  element(svg, "circle", { cx: x(history.at(-1)[0]), cy: y(history.at(-1)[1]), r: 3 });
}

export function renderLearner(learner) {
  const box = byId("learner");
  box.hidden = !learner;
  box.replaceChildren();
  if (!learner) return;
  box.dataset.busy = learner.busy;
  element(box, "p", {}, [learner.summary && `Learner: ${learner.summary}`, learner.state].filter(Boolean).join(" "));
  if (learner.history.length) drawCurve(box, learner.history, learner.rule);
}
