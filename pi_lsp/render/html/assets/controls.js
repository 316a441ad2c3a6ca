// Handles clicks and keys, tracks the turn that is being read, and starts the page.

const currentPrompt = document.getElementById("current");
const TYPING_PAUSE_MS = 250;

/** The last turns cannot scroll to the top, so the passage that the user jumped to is current until they scroll. */
let pinned = null;
let lastFinding = null;
let typingTimer;
/** This is the position at the last known width, since text rewraps before any event reports a resize. */
let lastLayout = null;

function pinPassage(passage) {
  pinned = { key: keyOf(passage), scrollTop: main.scrollTop };
  updatePosition();
}

function isPinned() {
  return pinned !== null && Math.abs(pinned.scrollTop - main.scrollTop) < 2;
}

function currentPassage() {
  return (isPinned() && passagesByKey.get(pinned.key)) || path[positionAt(ROOM_ABOVE / 2)];
}

function currentTurn() {
  return Number(currentPassage()?.dataset.turn);
}

/** Returns the link to the stretch that is being read, if the turn is a long one. */
function currentStretch() {
  const row = rowsByKey.get(currentTurn());
  return row && all(".stretches a", row).findLast((link) => Number(link.dataset.jump) <= keyOf(currentPassage()));
}

/** Marks the current turn in the list, keeps its prompt visible, and loads what came into view. */
function updatePosition() {
  if (lastLayout && lastLayout.width !== main.clientWidth && main.clientWidth) {
    goToAnchor(lastLayout.anchor);
  }
  if (!main.clientWidth) {
    return; // the tab is hidden
  }
  lastLayout = { width: main.clientWidth, anchor: currentAnchor() };
  const row = rowsByKey.get(currentTurn()) ?? turnList?.querySelector(":scope > :not([hidden])"); // set-up has no row
  const link = row?.querySelector("a");
  if (link && !link.hasAttribute("aria-current")) {
    turnList.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    link.scrollIntoView({ block: "nearest" });
    currentPrompt.replaceChildren(...[...link.childNodes].map((node) => node.cloneNode(true)));
    currentPrompt.dataset.jump = row.dataset.key;
  }
  const stretch = currentStretch();
  if (!stretch?.classList.contains("here")) {
    turnList?.querySelector(".here")?.classList.remove("here");
    stretch?.classList.add("here");
    stretch?.scrollIntoView({ block: "nearest" });
  }
  const start = row && passagesByKey.get(keyOf(row));
  currentPrompt.hidden = !start || bottomOf(start.querySelector(".prompt") ?? start) > ROOM_ABOVE / 2;
  remember({ place: currentPlace() });
  reportEntry();
  loadWhatIsInView();
}

function setLevel(level) {
  keepingPosition(() => {
    remember({ level });
    page.dataset.level = level;
    for (const button of all("#levels button", page)) {
      button.setAttribute("aria-pressed", String(button.dataset.level === level));
    }
    for (const run of all("details.run").filter((one) => !(one.dataset.fold in state.folds))) {
      run.open = level === "everything" || run.querySelector("details[open]") !== null;
    }
  });
  updatePosition();
}

function stepTurn(step) {
  const keys = path.map(keyOf).filter((key) => rowsByKey.has(key));
  const position = keys.indexOf(currentTurn());
  const isMidTurn = step < 0 && !currentPrompt.hidden;
  const key = keys[isMidTurn ? position : position + step];
  return key === undefined ? undefined : goToEntry(key);
}

/** Goes to the next or the previous stretch. A turn that is not long counts as one. */
function stepStretch(step) {
  const rows = path.flatMap((passage) => rowsByKey.get(keyOf(passage)) ?? []);
  const keys = [...new Set(rows.flatMap((row) => all("a", row).map((link) => Number(link.dataset.jump))))];
  const here = Number(currentStretch()?.dataset.jump ?? currentTurn());
  const key = keys[keys.indexOf(here) + step];
  return key === undefined ? undefined : goToEntry(key);
}

async function stepFinding(step) {
  if (isReader && path.some(isDeferred)) {
    await firstFindings;
  }
  const ownFindings = (passage) => passage.dataset.findings?.split(" ").map(Number);
  const findings = path.flatMap(
    (passage) => (isDeferred(passage) ? findingsByPassage[keyOf(passage)] : ownFindings(passage)) ?? [],
  );
  const isInView = (element) => bottomOf(element) > 0 && topOf(element) < main.clientHeight;
  const inView = all("[data-entries]").filter(isInView);
  const shown = inView.flatMap((element) => element.dataset.entries.split(" ").map(Number));
  const here = shown.includes(lastFinding) ? lastFinding : (shown[0] ?? 0) - 0.5;
  const next = step > 0 ? findings.find((entry) => entry > here) : findings.findLast((entry) => entry < here);
  return next === undefined ? undefined : goToEntry((lastFinding = next));
}

function goToTheEnd() {
  choose(null);
  remember({ isFollowing: true });
  goToPlace(null);
  updatePosition();
}

function goToTheActiveBranch() {
  remember({ branch: null });
  choosePath();
  goToTheEnd();
}

/** Opens every call of the turn that is being read, or closes them if all are open. */
async function toggleCalls() {
  const passages = path.filter((passage) => Number(passage.dataset.turn) === currentTurn());
  const folds = passages.flatMap((passage) => all("details:is(.call, .run)", passage));
  const opens = folds.some((fold) => !fold.open);
  keepingPosition(() => folds.forEach((fold) => setFold(fold, opens)));
  await Promise.all(passages.map(loadOpenFolds));
}

function toggleTurns() {
  const wereShown = turnList.offsetWidth > 0;
  page.dataset.turns = wereShown ? "hidden" : "shown";
  updatePosition();
  document.getElementById("toggle-turns").setAttribute("aria-expanded", String(!wereShown));
  turnList.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

async function jump(element) {
  const entry = Number(element.dataset.jump);
  if (element.closest(".branches")) {
    const top = topOf(element.closest("article"));
    const { passage } = await elementsOf(entry);
    scrollToElement(passage, top);
    passage.querySelectorAll(".branches .link")[element.previousElementSibling ? 1 : 0]?.focus({ preventScroll: true });
    return;
  }
  if (turnList.contains(element) && getComputedStyle(turnList).position === "absolute") {
    toggleTurns();
  }
  setMarkedWords([]);
  search.text = "";
  focusText();
  await goToEntry((lastFinding = entry));
}

async function onClick(event) {
  const pressed = event.target.closest("[data-command], [data-jump], [data-step], button[data-level], .long > button");
  const fold = event.target.closest("main summary")?.parentElement;
  if (!pressed && !fold) {
    return;
  }
  event.preventDefault();
  event.stopPropagation(); // VS Code would scroll to a link's anchor, or open it
  if (!pressed) {
    remember({ isFollowing: false });
    setFold(fold, !fold.open);
    await (isDeferred(fold) && loadFolds([fold]));
  } else if (pressed.dataset.command) {
    // The second click of a double click is ignored.
    await (event.detail < 2 && editor?.postMessage({ command: JSON.parse(pressed.dataset.command) }));
  } else if (pressed.dataset.jump) {
    await jump(pressed);
  } else if (pressed.dataset.step) {
    await find(Number(pressed.dataset.step));
  } else if (pressed.dataset.level) {
    setLevel(pressed.dataset.level);
  } else {
    showWhole(pressed.parentElement);
  }
}

const keyActions = {
  j: () => stepTurn(1),
  k: () => stepTurn(-1),
  J: () => stepStretch(1),
  K: () => stepStretch(-1),
  n: () => stepFinding(1),
  p: () => stepFinding(-1),
  1: () => setLevel("conversation"),
  2: () => setLevel("tools"),
  3: () => setLevel("everything"),
  o: toggleCalls,
  t: toggleTurns,
  "/": () => findBox.select(),
  "?": () => document.getElementById("keys").toggleAttribute("open"),
  End: goToTheEnd,
  Home: () => path.length && scrollToElement(path[0], 100),
};

async function onKey(event) {
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && event.key === "f") {
    event.preventDefault();
    findBox.select();
  } else if (event.target === findBox && event.key === "Enter") {
    event.preventDefault();
    clearTimeout(typingTimer);
    await find(event.shiftKey ? -1 : 1);
  } else if (event.key === "Escape") {
    findBox.value = "";
    await find(1);
    setMarkedWords([]);
    document.getElementById("keys").removeAttribute("open");
    focusText();
  } else if (event.target !== findBox && !isCommand && !event.altKey && Object.hasOwn(keyActions, event.key)) {
    event.preventDefault();
    await keyActions[event.key]();
  }
}

/** Applies the options that the page was opened with: an entry, words to mark in it, and a level of detail. */
async function applyOptions({ entry, words, areSpelledOut, level, notice }) {
  if (notice) {
    showNotice(notice);
  }
  if (level) {
    setLevel(level);
  }
  if (entry !== undefined) {
    setMarkedWords(words, areSpelledOut);
    await goToEntry(entry);
  }
}

/** Handles a request to open this page while it is already open. */
async function onReopen(address) {
  const answer = await ask("again", { address });
  if (answer.passages !== undefined) {
    applyUpdate(answer);
  }
  focusText();
  await applyOptions(answer);
}

async function start() {
  const place = state.place;
  putPassages([]);
  path.filter((passage) => !isDeferred(passage)).forEach(restore);
  goToPlace(place);
  setLevel(state.level);
  focusText();
  if (!editor) {
    return location.hash ? goToTurnInAddress() : goToItsOwnWork();
  }
  await Promise.all(path.filter((passage) => !isDeferred(passage)).map(loadOpenFolds));
  if (place) {
    await loadPassages([place.key]);
    goToPlace(place);
  } else {
    const options = JSON.parse(page.dataset.wish ?? "{}");
    await (options.entry === undefined && goToItsOwnWork());
    await applyOptions(options);
  }
}

/** A subagent's page opens after the turns that it copied from its parent. */
async function goToItsOwnWork() {
  const own = path.find((passage) => !passage.classList.contains("copied"));
  await (own && own !== path[0] && goToEntry(keyOf(own)));
}

/** In an exported file, an address that ends in #T013 leads to that turn. */
async function goToTurnInAddress() {
  const link = all("a", turnList).find((one) => one.hash && one.hash === location.hash);
  await (link && goToEntry(Number(link.dataset.jump)));
}

const showingErrors = (action) => (event) => Promise.resolve(action(event)).catch((error) => showNotice(error.message));

page.addEventListener("click", showingErrors(onClick));
main.addEventListener("scroll", () => {
  const isFollowing = isReader && isAtTheEnd() && (state.isFollowing || !isPinned());
  remember({ isFollowing });
  updatePosition();
});
window.addEventListener("resize", updatePosition);
window.addEventListener("focus", () => document.activeElement === document.body && focusText());
if (isReader) {
  document.addEventListener("keydown", showingErrors(onKey));
  document.getElementById("to-end").addEventListener("click", goToTheEnd);
  document.querySelector("#abandoned button").addEventListener("click", goToTheActiveBranch);
  document.getElementById("toggle-turns").addEventListener("click", toggleTurns);
  findForm.addEventListener("submit", (event) => event.preventDefault());
  const findTyped = () => findBox.value.trim() !== search.text && find(1);
  findBox.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(showingErrors(findTyped), TYPING_PAUSE_MS);
  });
}
if (editor) {
  const onMessage = ({ data }) => (data.again ? onReopen(data.again) : onResponse(data));
  window.addEventListener("message", showingErrors(onMessage));
} else {
  window.addEventListener("hashchange", showingErrors(goToTurnInAddress));
}
showingErrors(start)().then(() => editor && watch());
