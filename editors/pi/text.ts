// Formats a session's text and times for a terminal. pi-lsp's JSON gives them as they are stored.

import { printable } from "../../pi_lsp/formats/pi/retried_prompt.ts";

export { printable };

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
