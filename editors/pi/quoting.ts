// Commands for a person to paste. The rule is that of pi_lsp/base/quoting.py, which cannot be asked if pi-lsp is missing.

export function commandLine(words: string[], platform = process.platform): string {
  if (platform !== "win32") {
    return words.map(quotedForPosix).join(" ");
  }
  const line = words.map(quotedForPowerShell).join(" ");
  return /^["']/.test(line) ? `& ${line}` : line; // else PowerShell takes a quoted program for a string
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
