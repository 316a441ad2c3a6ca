// Keeps what the user has selected while the HTML under it is replaced.

/** These elements can be found again in a new rendering. The first two hold all the others. */
const LANDMARKS = "header, article, header li, [data-fold], [data-entries], article > *";

let dragEnded = Promise.resolve();

/** Runs a change that may replace elements, and selects the same text in the new ones. */
function keepingSelection(change) {
  const selection = getSelection();
  const ends = selection.isCollapsed
    ? []
    : [spotOf(selection.anchorNode, selection.anchorOffset), spotOf(selection.focusNode, selection.focusOffset)];
  change();
  if (ends.some((end) => end && !end.node.isConnected)) {
    const [anchor, focus] = ends.map((end) => end && pointOf(end));
    if (anchor && focus) {
      selection.setBaseAndExtent(anchor.node, anchor.offset, focus.node, focus.offset);
      [anchor, focus].forEach(({ node }) => unfoldAround(node.parentElement)); // its call may have joined a run
    }
  }
}

/** Describes a point in the text by its landmark, and by the characters before it in one child of that landmark. */
function spotOf(node, offset) {
  const landmark = (node instanceof Element ? node : node.parentElement).closest(LANDMARKS);
  if (!landmark) {
    return { node, offset };
  }
  const holder = landmark.closest("header, article");
  const child =
    node === landmark ? landmark.childNodes[offset] : [...landmark.childNodes].find((one) => one.contains(node));
  const before = new Range();
  before.selectNodeContents(child ?? landmark);
  before.setEnd(node, offset);
  return {
    node,
    offset,
    passage: holder.dataset.key,
    name: nameOf(landmark),
    position: landmarksNamed(nameOf(landmark), holder).indexOf(landmark),
    child: [...landmark.childNodes].indexOf(child),
    characters: before.toString().length,
  };
}

function pointOf(spot) {
  if (spot.node.isConnected) {
    return spot;
  }
  const holder = spot.passage ? passagesByKey.get(Number(spot.passage)) : page.querySelector("header");
  const landmark = holder && landmarksNamed(spot.name, holder)[spot.position];
  if (!landmark) {
    return undefined;
  }
  const within = landmark.childNodes[spot.child] ?? landmark;
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  let point = { node: within, offset: 0 };
  for (
    let node = within instanceof Text ? within : walker.nextNode(), left = spot.characters;
    node;
    node = walker.nextNode()
  ) {
    point = { node, offset: Math.min(left, node.textContent.length) };
    left -= node.textContent.length;
    if (left < 0 || (left === 0 && spot.offset > 0)) {
      break;
    }
  }
  return point;
}

function nameOf(landmark) {
  return landmark.dataset.fold ?? landmark.dataset.entries ?? `${landmark.tagName} ${landmark.classList[0]}`;
}

function landmarksNamed(name, holder) {
  return [holder, ...all(LANDMARKS, holder)].filter((one) => nameOf(one) === name);
}

/** Returns the loaded passages that hold a part of the selection. */
function selectedPassages() {
  const selection = getSelection();
  return selection.isCollapsed ? [] : path.filter((one) => !isDeferred(one) && selection.containsNode(one, true));
}

// Text must not move or be replaced under a pressed button, so updates wait for `dragEnded`.
main.addEventListener("pointerdown", () => {
  const listening = new AbortController();
  dragEnded = new Promise((resolve) => {
    const check = (event) => {
      if (!event.buttons) {
        listening.abort();
        setTimeout(resolve); // the click follows the release
      }
    };
    for (const type of ["pointerup", "pointermove", "pointercancel", "blur"]) {
      window.addEventListener(type, check, { signal: listening.signal });
    }
  });
});
