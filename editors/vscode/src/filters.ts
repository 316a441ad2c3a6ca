// Defines a picker's filter buttons. Each only types a filter, which the server parses like any typed text.

import * as vscode from "vscode";

export interface FilterButton extends vscode.QuickInputButton {
  name: string;
  /** Each press selects the next value, and a press after the last one removes the filter. */
  values: string[];
}

export const FILTER_HINT = "Narrow with since:7d, until:2026-03-14, agent:pi, branch:main or cwd:.";

export const FILTERS: FilterButton[] = [
  {
    name: "since",
    values: ["today", "7d", "30d"],
    iconPath: new vscode.ThemeIcon("calendar"),
    tooltip: "Today, 7 days, 30 days or all time",
  },
  { name: "cwd", values: ["project:."], iconPath: new vscode.ThemeIcon("folder"), tooltip: "This project or all" },
];

/** Puts the filter at the start of the text, so that the last word can still be half typed. */
export function withNextFilter(text: string, { name, values }: FilterButton): string {
  const typed = new RegExp(`(?<!\\S)${name}:("[^"]*"|\\S*)\\s?`);
  const next = values.at(values.indexOf(typed.exec(text)?.[1] ?? "") + 1);
  return (next ? `${name}:${next} ` : "") + text.replace(typed, "");
}
