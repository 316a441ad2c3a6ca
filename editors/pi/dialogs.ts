// Provides a selection list and a cancellable wait. Pi's own list wraps long rows, which pushes the next ones out.

import {
  BorderedLoader,
  type ExtensionContext,
  getSelectListTheme,
  keyHint,
  rawKeyHint,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import { SelectList, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { oneLine } from "./text.ts";

export interface Row<Value> {
  value: Value;
  title: string;
  /** Facts are shown at the right edge. In a narrow terminal the last ones are cut. */
  facts: string[];
  passage?: string;
}

interface List<Value> {
  heading: string;
  rows: Row<Value>[];
  /** The remark says what the list leaves out. */
  remark?: string | null;
}

const MAX_ROWS = 10;
const PASSAGE_LINES = 2;
const PASSAGE_INDENT = "     ";
/** The list's frame and remark, and Pi's footer, take this many lines. */
const OTHER_LINES = 11;
const VIM_KEYS: Record<string, string> = { j: "\x1b[B", k: "\x1b[A" };

export function choose<Value>(context: ExtensionContext, list: List<Value>): Promise<Value | undefined> {
  const { heading, rows, remark } = list;
  const rowHeight = rows.some(({ passage }) => passage) ? 1 + PASSAGE_LINES : 1;
  return context.ui.custom<Value | undefined>((tui, theme, _keybindings, done) => {
    const rowsThatFit = () => clamp(Math.floor((tui.terminal.rows - OTHER_LINES) / rowHeight), 1, MAX_ROWS);

    // SelectList only handles the keys. The rows are drawn here, since it allows only one line for each.
    const items = rows.map((_row, index) => ({ value: String(index), label: "" }));
    const cursor = new SelectList(items, rowsThatFit(), getSelectListTheme());
    const selected = () => Number(cursor.getSelectedItem()?.value);
    cursor.onSelect = () => done(rows[selected()].value);
    cursor.onCancel = () => done(undefined);

    function render(width: number): string[] {
      const count = rowsThatFit();
      const first = clamp(selected() - Math.floor(count / 2), 0, rows.length - count);
      const shown = rows.slice(first, first + count).flatMap((row, offset) => {
        const index = first + offset;
        return [titleLine(row, index, index === selected(), width, theme), ...passageLines(row, width, theme)];
      });
      const border = theme.fg("border", "─".repeat(width));
      const top = theme.fg("accent", theme.bold(oneLine(heading)));
      const place = theme.fg("muted", `${selected() + 1}/${rows.length}`);
      const remarks = remark ? wrapTextWithAnsi(theme.fg("warning", oneLine(remark)), width - 1) : [];
      const bottom = [...remarks, `${place}  ${keyHints()}`].map((line) => ` ${line}`);
      return [border, ` ${top}`, "", ...shown, "", ...bottom, border].map((line) => truncateToWidth(line, width, "…"));
    }

    function handleInput(key: string): void {
      cursor.handleInput(VIM_KEYS[key] ?? key);
      tui.requestRender();
    }

    return { render, handleInput, invalidate: () => undefined, capturesViewportInput: true };
  });
}

/** Resolves to undefined if the user cancels. */
export async function waitFor<Result>(
  context: ExtensionContext,
  message: string,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  let outcome: Promise<Result> | undefined;
  const finished = await context.ui.custom<boolean>((tui, theme, _keybindings, done) => {
    const loader = new BorderedLoader(tui, theme, message);
    loader.onAbort = () => done(false);
    const finish = () => done(true);
    outcome = work(loader.signal);
    outcome.then(finish, finish);
    return loader;
  });
  return finished ? outcome : undefined;
}

function titleLine(row: Row<unknown>, index: number, isSelected: boolean, width: number, theme: Theme): string {
  const facts = truncateToWidth(row.facts.map(oneLine).filter(Boolean).join(" · "), Math.floor(width * 0.6), "…");
  const label = `${isSelected ? "→" : " "} ${index + 1}. ${oneLine(row.title)}`;
  const room = Math.max(1, width - visibleWidth(facts) - 3);
  const title = truncateToWidth(theme.fg(isSelected ? "accent" : "text", label), room, "…", true);
  return `${title}  ${theme.fg("muted", facts)}`;
}

function passageLines({ passage }: Row<unknown>, width: number, theme: Theme): string[] {
  if (!passage) {
    return [];
  }
  const lines = wrapTextWithAnsi(oneLine(passage), Math.max(1, width - PASSAGE_INDENT.length - 1));
  const overflowing = lines.splice(PASSAGE_LINES - 1).join(" "); // `render` cuts this to the width
  return [...lines, overflowing].filter(Boolean).map((line) => PASSAGE_INDENT + theme.fg("muted", line));
}

function keyHints(): string {
  const hints = [keyHint("tui.select.confirm", "select"), keyHint("tui.select.cancel", "cancel")];
  return [rawKeyHint("↑↓", "navigate"), ...hints].join("  ");
}

function clamp(number: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(number, highest));
}
