// Where words, arcs and their labels stand, so that no label hides another.
import { orderRuns } from "./direction.js";
import { labelSize } from "./elements.js";
import { headingAt, MARGIN, wordWidth } from "./lines.js";

const PORT = 8; // between two arcs' ends on one word
const GUTTER = 130; // room for the label of an arc that leaves its line
const TRIED_PIECES = 12; // of the shortest arcs, to find one whose label nothing crosses

// The ends of the arcs at each word. Those that go left stand on the left, the longest innermost, so that none cross.
export function endsByWord(view, arcs) {
  const byWord = view.tokens.map(() => []);
  for (const arc of arcs) for (const end of arc.ends) byWord[end.word].push(end);
  const goesRight = (end) => Number(end.other >= end.word);
  for (const ends of byWord) ends.sort((a, b) => goesRight(a) - goesRight(b) || b.other - a.other);
  return byWord;
}

const portOffset = (word, place, count) => ((place + 1) * word.width) / (count + 1);

export function setEnds(word, ends) {
  ends.forEach((end, place) => {
    end.line = word.line;
    end.x = word.x + portOffset(word, place, ends.length);
  });
}

// How far right a word must stand for the label of each arc that comes from its left to fit between the arc's ends.
function roomForLabels(word, ends, line) {
  const needed = ends.map((end, place) => {
    const far = end.arc.ends.find((other) => other !== end);
    const comesFromLeft = end.other < end.word && far.line === line;
    return comesFromLeft ? far.x + labelSize(end.arc.name) + 6 - portOffset(word, place, ends.length) : 0;
  });
  return Math.max(0, ...needed);
}

// Each word's line and place. A word is wide enough for the ends of all its arcs.
export function placeWords(view, arcs, width) {
  const gutter = Math.min(GUTTER, width / 5);
  const words = [];
  let line = 0;
  let x = MARGIN;
  const allEnds = endsByWord(view, arcs);
  allEnds.forEach((ends, index) => {
    const token = view.tokens[index];
    const word = { token, index, width: Math.max(wordWidth(token, width), PORT * (ends.length + 1)) };
    x = Math.max(x, roomForLabels(word, ends, line));
    // An arc that leaves its line needs room for its label, clear of the word's other arcs.
    const rightMargin = ends.some((end) => end.other > index) ? gutter : MARGIN;
    if (index > 0 && (headingAt(view, index) || x + word.width > width - rightMargin)) {
      line += 1;
      x = MARGIN;
    }
    if (ends.some((end) => end.other < index && words[end.other].line < line)) x = Math.max(x, gutter);
    Object.assign(word, { line, x });
    setEnds(word, ends);
    words.push(word);
    x += word.width + 4;
  });
  orderRuns(view, words);
  for (const word of words) setEnds(word, allEnds[word.index]);
  return words;
}

// Words of another script must not reorder the arrow between them.
const isolated = (text) => `\u2068${text}\u2069`;

// An arc between two lines has a piece on each, which runs to the margin and names the far word.
export function piecesOf(arc, view, width) {
  const [first, last] = [...arc.ends].sort((a, b) => a.line - b.line || a.x - b.x);
  if (first.line === last.line) {
    return [{ arc, line: first.line, from: first.x, to: last.x, ends: [first, last], text: arc.name }];
  }
  return [first, last].map((end) => {
    const isStart = end === arc.ends[0];
    const farSpan = arc.target.spans[isStart ? 1 : 0];
    const farWords = view.tokens
      .slice(...farSpan)
      .join(" ")
      .slice(0, 24);
    return {
      arc,
      line: end.line,
      from: end === first ? end.x : 0,
      to: end === first ? width : end.x,
      ends: [end],
      text: (isStart ? [arc.name, farWords] : [farWords, arc.name]).map(isolated).join(" → "),
    };
  });
}

// Where a piece's label can stand clear of some uprights: in the gap that has most of the piece. Null if none will do.
function labelPlace(piece, uprights, width) {
  const cuts = [0, ...uprights, width];
  let best = { inside: Math.min(piece.size, piece.to - piece.from) / 2, place: null };
  for (let n = 1; n < cuts.length; n++) {
    const [from, to] = [Math.max(cuts[n - 1], piece.from), Math.min(cuts[n], piece.to)];
    if (cuts[n] - cuts[n - 1] < piece.size || to - from < best.inside) continue;
    const centred = (from + to - piece.size) / 2;
    best = { inside: to - from, place: Math.max(cuts[n - 1], Math.min(cuts[n] - piece.size, centred)) };
  }
  return best.place;
}

// The next piece to lay down, with its label placed. The others will lie higher, so their uprights may pass through it.
function nextPiece(waiting, width) {
  const ends = waiting.flatMap((piece) => piece.ends).sort((a, b) => a.x - b.x);
  for (const piece of waiting.slice(0, TRIED_PIECES)) {
    const uprights = ends.filter((end) => !piece.ends.includes(end)).map((end) => end.x);
    piece.label = labelPlace(piece, uprights, width);
    if (piece.label !== null) return piece;
  }
  waiting[0].label = labelPlace(waiting[0], [], width) ?? 0;
  return waiting[0];
}

// Shorter pieces lie lower, but one whose label would be crossed waits, and so lies above what would cross it.
// Returns the number of levels.
export function stack(pieces, width) {
  pieces.sort((a, b) => a.to - a.from - (b.to - b.from));
  for (const piece of pieces) piece.size = labelSize(piece.text);
  const [waiting, laid] = [[...pieces], []];
  while (waiting.length) {
    const piece = nextPiece(waiting, width);
    piece.left = Math.min(piece.from, piece.label);
    piece.right = Math.max(piece.to, piece.label + piece.size);
    const under = laid.filter((other) => other.left < piece.right + 3 && piece.left < other.right + 3);
    piece.level = 1 + Math.max(0, ...under.map((other) => other.level));
    laid.push(...waiting.splice(waiting.indexOf(piece), 1));
  }
  return Math.max(0, ...pieces.map((piece) => piece.level));
}
