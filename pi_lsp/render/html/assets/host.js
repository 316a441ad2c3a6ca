// What the page remembers, and its line to the editor. An exported file has no editor, and holds everything itself.

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;
const page = document.getElementById("page");
const main = page.querySelector("main");
const isReader = page.classList.contains("reader");

const state = {
  level: page.dataset.level,
  /** By key, whether the user left it open. */
  folds: {},
  /** A passage that the path must go through, if that is not the active branch. */
  branch: null,
  /** The passage at the top, and how far it is scrolled out. */
  place: null,
  isFollowing: false,
  ...editor?.getState(),
  address: page.dataset.address,
};

const awaited = new Map();
let questions = 0;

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
    awaited.set(++questions, { resolve, reject });
    editor.postMessage({
      number: questions,
      asked: { question, address: state.address, opened: openFolds(), ...fields },
    });
  });
}

function takeAnswer({ number, result, error }) {
  const waiting = awaited.get(number);
  awaited.delete(number);
  if (error === undefined) {
    waiting?.resolve(result);
  } else {
    waiting?.reject(new Error(error));
  }
}

/** So that the arrow keys scroll. It never takes the focus from elsewhere in the editor. */
function focusText() {
  if (document.hasFocus()) {
    main.focus({ preventScroll: true });
  }
}

function say(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text ?? "";
  notice.hidden = !text;
}

/** HTML that the server rendered. */
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return /** @type {HTMLElement[]} */ ([...template.content.children]);
}

/** @type {(selector: string, within?: ParentNode) => any[]} */
function all(selector, within = main) {
  return [...within.querySelectorAll(selector)];
}
