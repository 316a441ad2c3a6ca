// Clicks, keys, the turn that is being read, and the start.

const currentPrompt = document.getElementById("current");
const TYPING_PAUSE_MS = 250;

/** The last turns cannot scroll to the top, so the turn that was gone to counts until the user scrolls. */
let pinned = null;
let lastFinding = null;
let typingTimer;
/** Where the user was at the last width, since text wraps anew before anything tells of a new one. */
let laidOut = null;

function pinTurn(passage) {
  pinned = { turn: Number(passage.dataset.turn), scrollTop: main.scrollTop };
  showPlace();
}

function currentTurn() {
  const isPinned = pinned && Math.abs(pinned.scrollTop - main.scrollTop) < 2;
  return isPinned ? pinned.turn : Number(path[positionAt(ROOM_ABOVE / 2)]?.dataset.turn);
}

/** After any move or change: marks the turn in the list, keeps its prompt in sight, and loads what came into view. */
function showPlace() {
  if (laidOut && laidOut.width !== main.clientWidth && main.clientWidth) {
    goToAnchor(laidOut.anchor);
  }
  if (!main.clientWidth) {
    return; // the tab is hidden
  }
  laidOut = { width: main.clientWidth, anchor: currentAnchor() };
  const row = rowsByKey.get(currentTurn());
  const link = row?.querySelector("a");
  if (link && !link.hasAttribute("aria-current")) {
    turnList.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    link.scrollIntoView({ block: "nearest" });
    currentPrompt.replaceChildren(...[...link.childNodes].map((node) => node.cloneNode(true)));
    currentPrompt.dataset.jump = row.dataset.key;
  }
  const start = row && passagesByKey.get(keyOf(row));
  currentPrompt.hidden = !start || bottomOf(start.querySelector(".prompt") ?? start) > ROOM_ABOVE / 2;
  remember({ place: currentPlace() });
  loadWhatIsInView();
}

function setLevel(level) {
  steadily(() => {
    remember({ level });
    page.dataset.level = level;
    for (const button of all("#levels button", page)) {
      button.setAttribute("aria-pressed", String(button.dataset.level === level));
    }
    for (const run of all("details.run").filter((one) => !(one.dataset.fold in state.folds))) {
      run.open = level === "everything" || run.querySelector("details[open]") !== null;
    }
  });
  showPlace();
}

function stepTurn(step) {
  const keys = path.map(keyOf).filter((key) => rowsByKey.has(key));
  const position = keys.indexOf(currentTurn());
  const isInItsMiddle = step < 0 && !currentPrompt.hidden;
  const key = keys[isInItsMiddle ? position : position + step];
  return key === undefined ? undefined : goToEntry(key);
}

async function stepFinding(step) {
  await (isReader && path.some(isDeferred) && firstFindings);
  const own = (passage) => passage.dataset.findings?.split(" ").map(Number);
  const findings = path.flatMap(
    (passage) => (isDeferred(passage) ? findingsByPassage[keyOf(passage)] : own(passage)) ?? [],
  );
  const isInView = (element) => bottomOf(element) > 0 && topOf(element) < main.clientHeight;
  const inView = all("[data-entries]").filter(isInView);
  const shown = inView.flatMap((element) => element.dataset.entries.split(" ").map(Number));
  const here = shown.includes(lastFinding) ? lastFinding : (shown[0] ?? 0) - 0.5;
  const next = step > 0 ? findings.find((entry) => entry > here) : findings.findLast((entry) => entry < here);
  return next === undefined ? undefined : goToEntry((lastFinding = next));
}

function goToTheEnd() {
  remember({ isFollowing: true });
  goToPlace(null);
  showPlace();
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
  steadily(() => folds.forEach((fold) => setFold(fold, opens)));
  await Promise.all(passages.map(loadOpenFolds));
}

function toggleTurns() {
  const wereShown = turnList.offsetWidth > 0;
  page.dataset.turns = wereShown ? "hidden" : "shown";
  showPlace();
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
    // The second click of a double one asks for nothing more.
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

/** `wish` is what the page was opened for: an entry, words to mark in it, a level of detail. */
async function fulfil({ entry, words, areSpelledOut, level, notice }) {
  if (notice) {
    say(notice);
  }
  if (level) {
    setLevel(level);
  }
  if (entry !== undefined) {
    setMarkedWords(words, areSpelledOut);
    await goToEntry(entry);
  }
}

/** The user asked for this page while it was open. */
async function askedAgain(address) {
  const answer = await ask("again", { address });
  if (answer.passages !== undefined) {
    takeUpdate(answer);
    page.querySelector("header").replaceChildren(...parse(answer.heading));
  }
  focusText();
  await fulfil(answer);
}

async function start() {
  const place = state.place;
  putPassages([]);
  path.filter((passage) => !isDeferred(passage)).forEach(restore);
  goToPlace(place);
  setLevel(state.level);
  focusText();
  if (editor) {
    await Promise.all(path.filter((passage) => !isDeferred(passage)).map(loadOpenFolds));
    if (place) {
      await loadPassages([place.key]);
      goToPlace(place);
    } else {
      await fulfil(JSON.parse(page.dataset.wish ?? "{}"));
    }
  } else {
    await goToTurnInAddress();
  }
}

/** In an export, #T013 in the address is that turn. */
async function goToTurnInAddress() {
  const link = all("a", turnList).find((one) => one.hash && one.hash === location.hash);
  await (link && goToEntry(Number(link.dataset.jump)));
}

const reporting = (action) => (event) => Promise.resolve(action(event)).catch((error) => say(error.message));

page.addEventListener("click", reporting(onClick));
main.addEventListener("scroll", () => {
  remember({
    isFollowing: isReader && isAtTheEnd() && (state.isFollowing || !pinned || currentTurn() !== pinned.turn),
  });
  showPlace();
});
window.addEventListener("resize", showPlace);
window.addEventListener("focus", () => document.activeElement === document.body && focusText());
if (isReader) {
  document.addEventListener("keydown", reporting(onKey));
  document.getElementById("to-end").addEventListener("click", goToTheEnd);
  document.querySelector("#abandoned button").addEventListener("click", goToTheActiveBranch);
  document.getElementById("toggle-turns").addEventListener("click", toggleTurns);
  findForm.addEventListener("submit", (event) => event.preventDefault());
  findBox.addEventListener("input", () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(
      reporting(() => findBox.value.trim() !== search.text && find(1)),
      TYPING_PAUSE_MS,
    );
  });
}
if (editor) {
  window.addEventListener(
    "message",
    reporting(({ data }) => (data.again ? askedAgain(data.again) : takeAnswer(data))),
  );
} else {
  window.addEventListener("hashchange", reporting(goToTurnInAddress));
}
reporting(start)().then(() => editor && watch());
