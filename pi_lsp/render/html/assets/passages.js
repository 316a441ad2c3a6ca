// Chooses which passages are shown, loads those that come into view, and keeps the scroll position meanwhile.

const turnList = document.getElementById("turns");
const LOADED_AHEAD = 900;
const LOADED_AT_ONCE = 8;

/** The path is the list of passages that are shown, in order. */
let path = [];
let passagesByKey = new Map();
let rowsByKey = new Map();
let isLoading = false;
let scrollRest = 0;
/** The findings of passages that are not loaded arrive with the heading. */
let findingsByPassage = {};
let resolveFirstFindings;
const firstFindings = new Promise((resolve) => (resolveFirstFindings = resolve));

const keyOf = (element) => Number(element.dataset.key);
const isDeferred = (element) => "deferred" in element.dataset;
const topOf = (element) => element.getBoundingClientRect().top - main.getBoundingClientRect().top;
const bottomOf = (element) => topOf(element) + element.offsetHeight;
const isShown = (element) => element.getClientRects().length > 0;
const isAtTheEnd = () => main.scrollHeight - main.scrollTop - main.clientHeight < 24;

/** Shows the chosen passage with its ancestors and, after it, the active or else the newest branch. */
function choosePath() {
  const passages = all(":scope > article");
  passagesByKey = new Map(passages.map((passage) => [keyOf(passage), passage]));
  rowsByKey = new Map([...(turnList?.children ?? [])].map((row) => [keyOf(row), row]));
  const next = new Map();
  for (const passage of passages) {
    const sibling = next.get(passage.dataset.parent);
    if (!sibling || sibling.classList.contains("abandoned")) {
      next.set(passage.dataset.parent, passage);
    }
  }
  for (let step = passagesByKey.get(state.branch); step; step = passagesByKey.get(Number(step.dataset.parent))) {
    next.set(step.dataset.parent, step);
  }
  path = [];
  for (let step = next.get(undefined); step; step = next.get(step.dataset.key)) {
    path.push(step);
  }
  const shown = new Set(path.map(keyOf));
  for (const element of [...passages, ...rowsByKey.values()]) {
    if (element.hidden === shown.has(keyOf(element))) {
      element.hidden = !element.hidden;
    }
  }
  document.getElementById("abandoned").hidden = !path.at(-1)?.classList.contains("abandoned");
}

/** Returns the index in the path of the first passage that reaches below the given height. */
function positionAt(height) {
  let [low, high] = [0, path.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (bottomOf(path[middle]) > height) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

function passagesBetween(top, bottom) {
  return path.slice(positionAt(top), positionAt(bottom) + 1);
}

function currentPlace() {
  const inView = passagesBetween(0, main.clientHeight);
  const passage = inView.find((one) => !isDeferred(one)) ?? inView[0];
  return passage ? { key: keyOf(passage), top: topOf(passage) } : null;
}

/**
 * A browser scrolls only by whole pixels, and passages have fractional heights. The rest is made up by padding, or
 * else the text would tremble and drift each time that a passage above it is loaded.
 */
function scrollTextBy(distance) {
  const wanted = main.scrollTop - scrollRest + distance;
  main.scrollTop = Math.ceil(wanted);
  const rest = main.scrollTop - wanted;
  scrollRest = Math.abs(rest) < 2 ? rest : 0; // a larger rest means that the text ends here
  main.style.setProperty("padding-top", `calc(0.4em + ${scrollRest}px)`);
}

function goToPlace(place) {
  const passage = passagesByKey.get(place?.key);
  if (state.isFollowing) {
    main.scrollTop = main.scrollHeight;
  } else if (passage && !passage.hidden) {
    scrollTextBy(topOf(passage) - Math.max(place.top, -passage.offsetHeight));
  }
}

/** Returns the place and the first block in view. The block is valid only until its passage is rendered again. */
function currentAnchor() {
  const place = currentPlace();
  const blocks = [...(passagesByKey.get(place?.key)?.children ?? [])];
  const block = blocks.find((one) => isShown(one) && bottomOf(one) > 0);
  return { place, block, top: block && topOf(block), height: block?.clientHeight };
}

function goToAnchor({ place, block, top, height }) {
  if (state.isFollowing || !block?.isConnected || !isShown(block.parentElement)) {
    return goToPlace(place);
  }
  let shown = block;
  while (shown && !isShown(shown)) {
    shown = shown.nextElementSibling;
  }
  if (shown === block) {
    // After text rewraps, the same fraction of the block stays above the top edge.
    scrollTextBy(topOf(block) - (top < 0 && height ? (top * block.clientHeight) / height : top));
  } else {
    scrollTextBy((shown ? topOf(shown) : bottomOf(block.parentElement)) - ROOM_ABOVE);
  }
}

/** Makes a change without moving what the user is reading, or losing what they selected. */
function keepingPosition(change) {
  const anchor = currentAnchor();
  const wasPinned = isPinned();
  keepingSelection(change);
  goToAnchor(anchor);
  if (wasPinned && !state.isFollowing) {
    pinned.scrollTop = main.scrollTop;
  }
}

/** Puts each element in the place of the one with its key; a new one goes to the end. */
function put(elements, known, parent) {
  for (const element of elements) {
    const earlier = known.get(keyOf(element));
    const hadFocus = earlier?.contains(document.activeElement);
    if (earlier) {
      earlier.replaceWith(element);
    } else {
      parent.append(element);
    }
    if (hadFocus) {
      focusText();
    }
  }
}

function putPassages(passages) {
  put(passages, passagesByKey, main);
  choosePath();
  for (const passage of passages.filter((one) => !isDeferred(one))) {
    restore(passage);
    loadOpenFolds(passage).catch(() => undefined);
  }
}

/** Restores the user's open folds and marked words in newly loaded HTML. */
function restore(element) {
  for (const fold of all("details", element).reverse()) {
    const holdsAnOpenOne = fold.querySelector("details[open]") !== null;
    const isOpenAtThisLevel = state.level === "everything" && fold.classList.contains("run");
    fold.open = state.folds[fold.dataset.fold] ?? (holdsAnOpenOne || isOpenAtThisLevel);
  }
  for (const long of all(".long", element)) {
    long.classList.toggle("whole", state.folds[longKey(long)] === true);
  }
  markWords(element);
}

const longKey = (long) => `all of ${long.closest("[data-entries]").dataset.entries}`;

async function loadPassages(entries) {
  const passages = parse((await ask("passages", { entries })).passages);
  keepingPosition(() => putPassages(passages.filter((one) => isDeferred(passagesByKey.get(keyOf(one)) ?? one))));
  return passages.map((one) => passagesByKey.get(keyOf(one)));
}

async function loadWhatIsInView() {
  if (!editor || isLoading) {
    return;
  }
  isLoading = true;
  try {
    for (let keys = keysToLoad(), asked = ""; keys.length && String(keys) !== asked; keys = keysToLoad()) {
      asked = String(keys);
      await loadPassages(keys);
    }
  } catch {
    // `watch` reports the error, and loading is tried again once it is fixed.
  } finally {
    isLoading = false;
  }
}

function keysToLoad() {
  const inView = passagesBetween(0, main.clientHeight).filter(isDeferred);
  const near = inView.length ? inView : passagesBetween(-LOADED_AHEAD, main.clientHeight + LOADED_AHEAD);
  return near.filter(isDeferred).slice(0, LOADED_AT_ONCE).map(keyOf);
}

/** Loads the folds that the user opened after this HTML was requested. */
async function loadOpenFolds(passage) {
  const folds = all("details[open]", passage).filter(isDeferred);
  await (folds.length && loadFolds(folds));
}

/** Fetches the bodies of folds that lie in one passage. */
async function loadFolds(folds) {
  const opened = new Set(openFolds());
  for (let fold of folds) {
    for (; fold; fold = fold.parentElement.closest("details")) {
      opened.add(fold.dataset.fold);
    }
  }
  const answer = await ask("passages", { entries: [keyOf(folds[0].closest("article"))], opened: [...opened] });
  const fresh = new Map(all("details", parse(answer.passages)[0]).map((fold) => [fold.dataset.fold, fold]));
  for (const fold of folds.filter((one) => isDeferred(one) && fresh.has(one.dataset.fold))) {
    fold.lastElementChild.replaceWith(fresh.get(fold.dataset.fold).lastElementChild);
    delete fold.dataset.deferred;
    restore(fold);
  }
}

/** Returns the elements that show an entry, after loading its passage and putting it on the path. */
async function elementsOf(entry) {
  const find = () => all(`[data-entries~="${entry}"]`);
  let passage = find()[0]?.closest("article") ?? passagesByKey.get(entry);
  if (editor && (!passage || isDeferred(passage))) {
    [passage] = await loadPassages([entry]);
  }
  if (passage?.hidden) {
    keepingPosition(() => {
      remember({ branch: passage.classList.contains("abandoned") ? keyOf(passage) : null });
      choosePath();
    });
  }
  return { passage, elements: find() };
}

/** Applies the server's update, which holds either the appended passages or, with `isWhole`, all of them. */
function applyUpdate({ isWhole, passages, turns, heading }) {
  if (heading !== undefined) {
    page.querySelector("header").replaceChildren(...parse(heading));
  }
  remember({ isFollowing: isReader && isAtTheEnd() });
  const changed = parse(passages);
  const pointedMatch = positionOfThePointedMatch();
  keepingPosition(() => {
    if (isWhole) {
      // Pi may have gone back in the tree. A user who is not following the end stays on the current branch.
      remember({ branch: state.branch ?? (state.isFollowing ? null : currentPlace()?.key) });
      main.replaceChildren();
      turnList?.replaceChildren();
      choosePath();
    }
    put(parse(turns ?? ""), rowsByKey, turnList);
    putPassages(changed);
    if (!passagesByKey.get(state.branch)?.classList.contains("abandoned")) {
      remember({ branch: null });
    }
  });
  marksOfTheMatch()[pointedMatch]?.classList.add("pointed");
  findAgain(isWhole || !changed.length ? 0 : keyOf(changed[0]));
}

/** Keeps the page up to date. The server answers when the file changes, and this retries after a restart. */
async function watch() {
  let version = page.dataset.version;
  let hasFailed = false;
  if (turnList?.childElementCount === 0) {
    // A long session's list of turns is loaded after its text.
    turnList.append(...parse((await ask("turns").catch(() => ({ turns: "" }))).turns));
    choosePath();
    updatePosition();
  }
  refreshHeading();
  while (version) {
    try {
      await (hasFailed || ask("change", { version }));
      const entries = [...passagesBetween(0, main.clientHeight), ...selectedPassages()].map(keyOf);
      const update = await ask("update", { version, entries });
      await dragEnded;
      hasFailed = false;
      showNotice(update.notice);
      if (update.passages !== undefined) {
        applyUpdate(update);
        refreshHeading();
      }
      version = update.version;
      updatePosition();
    } catch (error) {
      hasFailed = true;
      showNotice(`This page is not being kept up to date. ${error.message}`);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

let headingRequests = 0;

/** Loads the heading. Its totals require reading every reply, so it comes after the text. */
async function refreshHeading() {
  if (!isReader || headingRequests++) {
    return;
  }
  const answer = await ask("heading").catch(() => undefined);
  findingsByPassage = answer?.findings ?? {};
  resolveFirstFindings();
  if (answer) {
    keepingPosition(() => page.querySelector("header").replaceChildren(...parse(answer.heading)));
  }
  const isOutdated = headingRequests > 1;
  headingRequests = 0;
  if (isOutdated) {
    refreshHeading();
  }
}
