// Quotes commands for the user to paste. This repeats pi_lsp/base/quoting.py, because pi-lsp may not be installed.

export function commandLine(words: string[], platform = process.platform): string {
  if (platform !== "win32") {
    return words.map(quotedForPosix).join(" ");
  }
  const line = words.map(quotedForPowerShell).join(" ");
  return /^["']/.test(line) ? `& ${line}` : line; // without &, a quoted program is only a string
}

function quotedForPosix(word: string): string {
  return /^[\w/.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function quotedForPowerShell(word: string): string {
  if (/^(-[A-Za-z0-9-]*|[\w./][\w./:@-]*)$/.test(word)) {
    return word;
  }
  return /[$`"“”„%!]|\\$/.test(word) ? `'${word.replace(/['‘’‚‛]/g, "$&$&")}'` : `"${word}"`;
}
