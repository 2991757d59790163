// Left-to-right words in a right-to-left text. The drawing mirrors its lines itself, so the browser cannot order them.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const isLeftToRight = (token) => /\p{L}/u.test(token) && !RIGHT_TO_LEFT.test(token);
const unclosed = (tokens) => tokens.join("").split(/\p{Ps}/u).length > tokens.join("").split(/\p{Pe}/u).length;

// The spans that read from left to right. Each takes in the signs within it, later numbers, and its closing brackets.
export function leftToRightRuns(view) {
  const runs = [];
  let run = null;
  if (view.direction !== "rtl") return runs;
  view.tokens.forEach((token, index) => {
    if (RIGHT_TO_LEFT.test(token) || index === view.boundary) run = null;
    if (!run && isLeftToRight(token)) {
      run = [index, index];
      runs.push(run);
    }
    if (!run) return;
    const closes = /\p{Pe}/u.test(token) && unclosed(view.tokens.slice(...run));
    if (isLeftToRight(token) || /\d/.test(token) || closes) run[1] = index + 1;
  });
  return runs;
}

// Turns round the part of each such run that stands on one line, so that the line's mirror puts it right.
export function orderRuns(view, words) {
  for (const run of leftToRightRuns(view)) {
    const inRun = words.slice(...run);
    for (const line of new Set(inRun.map((word) => word.line))) {
      const part = inRun.filter((word) => word.line === line);
      const sum = part[0].x + part.at(-1).x + part.at(-1).width;
      for (const word of part) Object.assign(word, { x: sum - word.x - word.width, leftToRight: true });
    }
  }
}
