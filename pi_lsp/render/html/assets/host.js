// Holds the page's state and its connection to the editor. An exported file has no editor, and is self-contained.

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;
const page = document.getElementById("page");
const main = page.querySelector("main");
const isReader = page.classList.contains("reader");

const state = {
  level: page.dataset.level,
  /** This maps the key of a fold to whether the user left it open. */
  folds: {},
  /** This is the key of a passage that the path must go through, or null for the active branch. */
  branch: null,
  /** This holds the passage at the top of the view, and its scroll offset. */
  place: null,
  isFollowing: false,
  ...editor?.getState(),
  address: page.dataset.address,
};

const pendingRequests = new Map();
let requestCount = 0;

function remember(changes) {
  Object.assign(state, changes);
  editor?.setState(state);
}

function openFolds() {
  return Object.keys(state.folds).filter((key) => state.folds[key]);
}

/** Asks the server about this page. */
function ask(question, fields = {}) {
  return new Promise((resolve, reject) => {
    pendingRequests.set(++requestCount, { resolve, reject });
    const asked = { question, address: state.address, opened: openFolds(), ...fields };
    editor.postMessage({ number: requestCount, asked });
  });
}

function onResponse({ number, result, error }) {
  const waiting = pendingRequests.get(number);
  pendingRequests.delete(number);
  if (error === undefined) {
    waiting?.resolve(result);
  } else {
    waiting?.reject(new Error(error));
  }
}

/** Focuses the text so that the arrow keys scroll, but never takes the focus from elsewhere in the editor. */
function focusText() {
  if (document.hasFocus()) {
    main.focus({ preventScroll: true });
  }
}

function showNotice(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text ?? "";
  notice.hidden = !text;
}

/** Parses HTML that the server rendered. */
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return /** @type {HTMLElement[]} */ ([...template.content.children]);
}

/** @type {(selector: string, within?: ParentNode) => any[]} */
function all(selector, within = main) {
  return [...within.querySelectorAll(selector)];
}
