// Tells the editor at which entry the user is, so that a command from the palette acts there.

/** This is the entry that the user last clicked or was led to. It is the place only while it is in view. */
let chosenEntry = null;
let reportedEntry;

/** A call shows two entries, and stands for the later one, its result. */
const entryOf = (element) => Number(element.dataset.entries.split(" ").at(-1));

/** Returns the element that shows the entry of a clicked element. A run of calls stands for its first call. */
function entryElementOf(element) {
  return element.closest("[data-entries]") ?? element.closest(".run")?.querySelector("[data-entries]");
}

function choose(element) {
  const shown = element && entryElementOf(element);
  chosenEntry = shown ? entryOf(shown) : null;
}

/** Returns the chosen entry if it is in view, else the last one while following, else the first in view. */
function currentEntry() {
  const covered = currentPrompt.hidden ? ROOM_ABOVE / 4 : currentPrompt.offsetHeight;
  const inView = passagesBetween(0, main.clientHeight)
    .flatMap((passage) => all("[data-entries], .run:not([open])", passage))
    .filter((one) => bottomOf(one) > covered && topOf(one) < main.clientHeight && one.checkVisibility())
    .map((one) => entryOf(entryElementOf(one)));
  if (inView.includes(chosenEntry)) {
    return chosenEntry;
  }
  return state.isFollowing ? inView.at(-1) : inView[0];
}

function reportEntry() {
  if (!editor || !isReader || !path.length) {
    return;
  }
  const entry = currentEntry() ?? keyOf(currentPassage());
  if (entry !== reportedEntry) {
    reportedEntry = entry;
    editor.postMessage({ entry });
  }
}

for (const type of ["pointerdown", "focusin"]) {
  main.addEventListener(type, (event) => {
    if (event.target !== main) {
      choose(event.target);
      reportEntry();
    }
  });
}
