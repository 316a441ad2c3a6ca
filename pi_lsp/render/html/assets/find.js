// Going to an entry, marking words, and Find.

const findForm = document.getElementById("find");
const findBox = findForm.querySelector("input");
const findCount = findForm.querySelector("output");
const MOST_MARKS = 2000;
const ROOM_ABOVE = 72;
const PASSAGE_HEIGHT = 50;
const MARKS_IN_A_PASSAGE = 12;

/** Matches the words that are marked, if any. */
let marked = null;
let search = { text: "", entries: [], position: -1 };
let searching = Promise.resolve([]);
let journeys = 0;

/** Words that are spelled out match in their own case, and not within longer ones. */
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
  // From the end, so that wrapping a match leaves the offsets of the earlier ones as they are.
  let at = nodes.length - 1;
  for (const match of [...text.matchAll(marked)].slice(0, MOST_MARKS).reverse()) {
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

/** Opens whatever hides the element, and raises the level of detail if that does. */
function uncover(element) {
  const start = element.closest("summary")?.parentElement ?? element;
  for (let fold = start.parentElement.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    setFold(fold, true);
  }
  if (element.closest(".long")) {
    showWhole(element.closest(".long"));
  }
  for (const level of ["tools", "everything"]) {
    if (!isShown(element)) {
      setLevel(level);
    }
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
  main.scrollTop += topOf(element) - roomAbove;
  pinTurn(element.closest("article"));
}

function pointAt(element) {
  all(".pointed").forEach((earlier) => earlier.classList.remove("pointed"));
  uncover(element);
  element.classList.add("pointed");
  element.closest("[data-entries]")?.classList.add("pointed");
  scrollToElement(element, element.matches("mark") ? main.clientHeight / 3 : ROOM_ABOVE);
}

/** Loads the folds of these elements: all of them if words are sought, since those may be in any. */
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
  const journey = ++journeys;
  const { passage, elements } = await elementsOf(entry);
  await loadWithin(elements);
  if (!passage || journey !== journeys) {
    return;
  }
  elements.forEach(markWords);
  const marks = elements.flatMap((element) => all("mark.start", element));
  const shown = elements.find((element) => !element.classList.contains("aside")) ?? elements[0];
  if (marks.length) {
    pointAt((search.text ? marks : inTheRichestLines(marks)).at(step > 0 ? 0 : -1));
  } else if (shown && (marked || keyOf(passage) !== entry)) {
    pointAt(shown);
  } else {
    scrollToElement(passage, 0);
  }
  if (shown?.matches("details") && (marked || keyOf(passage) !== entry || shown.matches(".summary"))) {
    setFold(shown, true);
  }
}

/** The marks that start the stretches with the most different words. */
function inTheRichestLines(marks) {
  const tops = marks.map((mark) => mark.getBoundingClientRect().top);
  const block = (mark) => mark.closest("p, li, pre, td, summary");
  const richness = marks.map((mark, at) => {
    const isNear = (other, later) => block(other) === block(mark) && tops[at + later] - tops[at] < PASSAGE_HEIGHT;
    const near = marks.slice(at, at + MARKS_IN_A_PASSAGE).filter(isNear);
    return new Set(near.map((other) => other.textContent.toLowerCase())).size;
  });
  const most = Math.max(...richness);
  return marks.filter((_, at) => richness[at] === most);
}

async function entriesWith(text) {
  if (editor) {
    return (await ask("find", { text })).entries;
  }
  const pattern = new RegExp(patternFor([text]), "iu");
  const elements = all("[data-entries]").filter((element) => pattern.test(element.textContent));
  return [...new Set(elements.map((element) => Number(element.dataset.entries.split(" ").at(-1))))];
}

/** Goes to the next or the previous match: within the message that is pointed at, else in another. */
async function find(step) {
  const text = findBox.value.trim();
  if (text !== search.text) {
    const started = (search = { text, entries: [], position: -1 });
    setMarkedWords(text ? [text] : []);
    findCount.textContent = text && "…";
    // One at a time: in a long session each takes seconds, and typing on would pile them up.
    searching = searching.catch(() => []).then(() => (text && search === started ? entriesWith(text) : []));
    started.entries = await searching;
    if (search !== started) {
      return;
    }
    passagesBetween(-LOADED_AHEAD, main.clientHeight + LOADED_AHEAD).forEach(markWords);
    const here = currentPlace()?.key ?? 0;
    search.position = Math.max(
      0,
      search.entries.findIndex((entry) => entry >= here),
    );
  } else if (search.entries.length) {
    const marks = marksOfTheMatch();
    const pointed = marks.findIndex((mark) => mark.classList.contains("pointed"));
    if (pointed >= 0 && marks[pointed + step]) {
      pointAt(marks[pointed + step]);
      return showCount();
    }
    search.position = (search.position + step + search.entries.length) % search.entries.length;
  }
  if (search.entries.length) {
    await goToEntry(search.entries[search.position], step);
  }
  showCount();
}

function marksOfTheMatch() {
  return all(`[data-entries~="${search.entries[search.position]}"] mark.start`);
}

/** Which message this is and, if it has several matches, which of those. */
function showCount() {
  const { text, entries, position } = search;
  const marks = marksOfTheMatch();
  const pointed = marks.findIndex((mark) => mark.classList.contains("pointed"));
  const within = marks.length > 1 && pointed >= 0 ? ` (${pointed + 1}/${marks.length})` : "";
  findCount.textContent = entries.length ? `${position + 1} of ${entries.length}${within}` : text && "No match";
}
