// Colours the code of an exported page when its fold opens. Colouring all of it beforehand would take most of an
// export's time. In an editor the server colours each fold as it is opened, and knows far more languages.

const COMMENT_BY_LANGUAGES = {
  "py pyi sh bash zsh rb pl r ex exs nix yml yaml toml tf": /(?<!\S)#.*/,
  "c h cc cpp hpp cs dart go java js cjs mjs jsx json jsonc jsonl kt php proto rs scala swift ts mts tsx zig css scss":
    /(?<!:)\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  "sql lua hs": /--.*/,
  "htm html svelte svg vue xml": /<!--[^]*?(?:-->|$)/,
};
const KEYWORDS = `and as async await break case catch class const continue def default defer do done elif else end enum
  esac except export extends false False fi finally fn for from func function if impl import in interface is lambda let
  local match mut new nil None not null or package private pub public raise return static struct switch then throw trait
  true True try type use var void while with yield`;
/** The names are the classes in code.css. */
const TOKENS = {
  s: /"""[^]*?"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`/,
  m: /\b\d[\w.]*/,
  k: new RegExp(`(?<![\\w./-])(?:${KEYWORDS.split(/\s+/).join("|")})(?![\\w./-])`),
  nf: /\b\w+(?=\()/,
};
const MAX_COLOURED_CHARS = 100_000;

function colourOpenCode(within) {
  for (const code of all("code[data-language]", within)) {
    if (!code.closest("details:not([open])")) {
      colour(code, tokensOf(code.textContent.slice(0, MAX_COLOURED_CHARS), code.dataset.language));
      delete code.dataset.language;
    }
  }
}

function tokensOf(text, language) {
  const comment = Object.entries(COMMENT_BY_LANGUAGES).find(([names]) => names.split(" ").includes(language))?.[1];
  if (!comment) {
    return [];
  }
  const groups = Object.entries({ c: comment, ...TOKENS }).map(([name, token]) => `(?<${name}>${token.source})`);
  return [...text.matchAll(new RegExp(groups.join("|"), "g"))].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    name: Object.keys(match.groups).find((name) => match.groups[name]),
  }));
}

/** Works on each text node in place, since Find may have marked words in the code already. */
function colour(code, tokens) {
  const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) {
    nodes.push(walker.currentNode);
  }
  let offset = 0;
  for (const node of nodes) {
    const text = node.textContent;
    const pieces = new DocumentFragment();
    let done = 0;
    for (const token of tokens.filter(({ start, end }) => end > offset && start < offset + text.length)) {
      const start = Math.max(0, token.start - offset);
      const span = document.createElement("span");
      span.className = token.name;
      span.textContent = text.slice(start, token.end - offset);
      pieces.append(text.slice(done, start), span);
      done = token.end - offset;
    }
    pieces.append(text.slice(done));
    offset += text.length;
    /** @type {Text} */ (node).replaceWith(pieces);
  }
}

main.addEventListener("toggle", (event) => colourOpenCode(event.target), true);
colourOpenCode(main);
