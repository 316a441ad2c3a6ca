// Goes to an entry, marks words, and implements Find.

const findForm = document.getElementById("find");
const findBox = findForm.querySelector("input");
const findCount = findForm.querySelector("output");
const MAX_MARKS = 2000;
const ROOM_ABOVE = 72;
const NEARBY_HEIGHT = 50;
const MAX_NEARBY_MARKS = 12;

/** This regular expression matches the marked words. It is null if there are none. */
let marked = null;
let search = { text: "", entries: [], position: -1 };
let searching = Promise.resolve();
let navigationCount = 0;

/** With `areSpelledOut`, words match case-sensitively and not inside longer words. */
function patternFor(words, areSpelledOut = false) {
  const group = (word) => {
    const escaped = word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\s+/g, "\\s+");
    const start = /^\p{Ll}/u.test(word) ? "(?<!\\p{LC})" : "";
    return areSpelledOut ? `${start}(${escaped})(?!\\p{Ll})` : `(${escaped})`;
  };
  return words.length ? new RegExp(words.map(group).join("|"), areSpelledOut ? "gu" : "giu") : null;
}

function setMarkedWords(words, areSpelledOut = false) {
  for (const mark of all("mark")) {
    mark.replaceWith(...mark.childNodes);
  }
  marked = patternFor(words, areSpelledOut);
}

/** A match can span several text nodes, such as the tokens of highlighted code. */
function markWords(element) {
  if (!marked) {
    return;
  }
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  let text = "";
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement.closest("button, mark")) {
      nodes.push({ node: walker.currentNode, start: text.length });
      text += walker.currentNode.textContent;
    }
  }
  // Work from the end, so that wrapping a match does not change the offsets of the earlier ones.
  let at = nodes.length - 1;
  for (const match of [...text.matchAll(marked)].slice(0, MAX_MARKS).reverse()) {
    const end = match.index + match[0].length;
    while (nodes[at].start >= end) {
      at--;
    }
    for (; ; at--) {
      const { node, start } = nodes[at];
      const mark = wrap(node, Math.max(0, match.index - start), Math.min(node.textContent.length, end - start));
      if (start <= match.index) {
        mark.className = "start";
        break;
      }
    }
  }
}

function wrap(node, start, end) {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  const mark = document.createElement("mark");
  range.surroundContents(mark);
  return mark;
}

/** Opens the folds that hide the element, and raises the level of detail if it is still hidden. */
function reveal(element) {
  unfoldAround(element);
  if (element.closest(".long")) {
    showWhole(element.closest(".long"));
  }
  for (const level of ["tools", "everything"]) {
    if (!isShown(element)) {
      setLevel(level);
    }
  }
}

function unfoldAround(element) {
  const start = element.closest("summary")?.parentElement ?? element;
  for (let fold = start.parentElement.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    setFold(fold, true);
  }
}

function setFold(fold, isOpen) {
  fold.open = isOpen;
  remember({ folds: { ...state.folds, [fold.dataset.fold]: isOpen } });
}

function showWhole(long) {
  long.classList.add("whole");
  remember({ folds: { ...state.folds, [longKey(long)]: true } });
}

function scrollToElement(element, roomAbove) {
  remember({ isFollowing: false });
  scrollTextBy(topOf(element) - roomAbove);
  choose(element.matches("article") ? element.querySelector("[data-entries]:not(.aside)") : element);
  pinPassage(element.closest("article"));
}

function pointAt(element) {
  all(".pointed").forEach((earlier) => earlier.classList.remove("pointed"));
  reveal(element);
  element.classList.add("pointed");
  element.closest("[data-entries]")?.classList.add("pointed");
  scrollToElement(element, element.matches("mark") ? main.clientHeight / 3 : ROOM_ABOVE);
}

/** Loads the folds among these elements. If words are marked, it also loads nested folds, which may hold them. */
async function loadWithin(elements) {
  const deferred = () => {
    const inner = marked ? elements.flatMap((element) => all("details", element)) : [];
    return [...elements, ...inner].filter(isDeferred);
  };
  for (let folds = deferred(), last; folds.length && folds[0] !== last; folds = deferred()) {
    [last] = folds;
    await loadFolds(folds);
  }
}

/** Scrolls to the start of a turn; unfolds any other entry, and points at it or at a marked word in it. */
async function goToEntry(entry, step = 1) {
  const navigation = ++navigationCount;
  const { passage, elements } = await elementsOf(entry);
  await loadWithin(elements);
  if (!passage || navigation !== navigationCount) {
    return;
  }
  elements.forEach(markWords);
  const marks = elements.flatMap((element) => all("mark.start", element));
  const shown = elements.find((element) => !element.classList.contains("aside")) ?? elements[0];
  if (marks.length) {
    pointAt((search.text ? marks : inBestMatchingLines(marks)).at(step > 0 ? 0 : -1));
  } else if (shown && (marked || keyOf(passage) !== entry)) {
    pointAt(shown);
  } else {
    scrollToElement(passage, passage.querySelector(".stretch") ? ROOM_ABOVE / 3 : 0); // clear of the current prompt
  }
  if (shown?.matches("details") && (marked || keyOf(passage) !== entry || shown.matches(".summary"))) {
    setFold(shown, true);
  }
}

/** Returns the marks that are closely followed by the most different marked words. */
function inBestMatchingLines(marks) {
  const tops = marks.map((mark) => mark.getBoundingClientRect().top);
  const block = (mark) => mark.closest("p, li, pre, td, summary");
  const wordCounts = marks.map((mark, at) => {
    const isNear = (other, later) => block(other) === block(mark) && tops[at + later] - tops[at] < NEARBY_HEIGHT;
    const near = marks.slice(at, at + MAX_NEARBY_MARKS).filter(isNear);
    return new Set(near.map((other) => other.textContent.toLowerCase())).size;
  });
  const most = Math.max(...wordCounts);
  return marks.filter((_, at) => wordCounts[at] === most);
}

async function entriesWith(text, start = 0) {
  if (editor) {
    return (await ask("find", { text, start })).entries;
  }
  const pattern = new RegExp(patternFor([text]), "iu");
  const elements = all("[data-entries]").filter((element) => pattern.test(element.textContent));
  return [...new Set(elements.map(entryOf))];
}

/** Goes to the next or the previous match: within the message that is pointed at, else in another. */
async function find(step) {
  const text = findBox.value.trim();
  if (text !== search.text) {
    const started = (search = { text, entries: [], position: -1 });
    setMarkedWords(text ? [text] : []);
    findCount.textContent = text && "…";
    await inTurn(async () => (started.entries = text && search === started ? await entriesWith(text) : []));
    if (search !== started) {
      return;
    }
    passagesBetween(-LOADED_AHEAD, main.clientHeight + LOADED_AHEAD).forEach(markWords);
    const here = currentPlace()?.key ?? 0;
    const next = search.entries.findIndex((entry) => entry >= here);
    search.position = search.entries.length ? Math.max(0, next) : -1;
  } else if (search.entries.length) {
    const marks = marksOfTheMatch();
    const pointed = positionOfThePointedMatch();
    if (pointed >= 0 && marks[pointed + step]) {
      pointAt(marks[pointed + step]);
      return showCount();
    }
    const count = search.entries.length;
    search.position = search.position < 0 && step < 0 ? count - 1 : (search.position + step + count) % count;
  }
  if (search.entries.length) {
    await goToEntry(search.entries[search.position], step);
  }
  showCount();
}

/** Searches run one at a time: in a long session each takes seconds, and more typing would pile them up. */
function inTurn(action) {
  searching = searching.catch(() => undefined).then(action);
  return searching;
}

/** Searches the entries from index `start` on again, since they have changed, and stays at the current match. */
function findAgain(start) {
  const started = search;
  const update = async () => {
    if (search !== started || !search.text) {
      return;
    }
    const found = await entriesWith(started.text, start);
    const current = started.entries[started.position];
    started.entries = [...started.entries.filter((entry) => entry < start), ...found];
    started.position = started.entries.findLastIndex((entry) => entry <= current);
    showCount();
  };
  inTurn(update).catch(() => undefined); // `watch` reports the error
}

function positionOfThePointedMatch() {
  return marksOfTheMatch().findIndex((mark) => mark.classList.contains("pointed"));
}

function marksOfTheMatch() {
  return all(`[data-entries~="${search.entries[search.position]}"] mark.start`);
}

/** Shows the number of the current message and, if it has several matches, of the current match. */
function showCount() {
  const { text, entries, position } = search;
  const marks = marksOfTheMatch();
  const pointed = positionOfThePointedMatch();
  const within = marks.length > 1 && pointed >= 0 ? ` (${pointed + 1}/${marks.length})` : "";
  const count = position < 0 ? `${entries.length} new` : `${position + 1} of ${entries.length}${within}`;
  findCount.textContent = entries.length ? count : text && "No match";
}
