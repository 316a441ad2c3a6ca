// Formats a session's text and times for a terminal. pi-lsp's JSON gives them as they are stored.

import { stripVTControlCharacters } from "node:util";

/** This matches control characters other than tab and line feed, direction overrides and lone surrogates. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(UNPRINTABLE, "\ufffd");
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

/** Formats a time like 2026-06-20 14:05, as pi-lsp does. The Swedish locale happens to use that format. */
export function localTime(time: string | null): string {
  return time ? new Date(time).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" }) : "";
}

/** Returns the last part of a path, whichever operating system recorded it. */
export function project(cwd: string): string {
  return cwd.split(/[/\\]/).filter(Boolean).at(-1) ?? cwd;
}
