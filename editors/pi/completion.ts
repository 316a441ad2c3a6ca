// Completes # references in Pi's prompt.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { getKeybindings, isKeyRelease } from "@earendil-works/pi-tui";
import { runForJson } from "./program.ts";

interface Completions {
  typed: string;
  items: { text: string; label: string; detail: string }[];
  preselect: boolean;
}

const MOVES = ["tui.select.up", "tui.select.down", "tui.select.pageUp", "tui.select.pageDown"] as const;

export function addCompletion(context: ExtensionContext): void {
  /** Our list may be open. Pi always highlights a row, but Enter may take it only if the user meant that row. */
  let list: { items: unknown[]; isRowMeant: boolean } | undefined;

  // This sees each key before Pi's editor does, so no typing is too fast for it.
  context.ui.onTerminalInput((key) => {
    if (!list || isKeyRelease(key)) {
      return undefined;
    }
    const keys = getKeybindings();
    if (keys.matches(key, "tui.select.confirm")) {
      if (!list.isRowMeant) {
        list.items.length = 0; // Pi's list shows this very array. With no row to take, Enter sends the prompt.
      }
      list = undefined;
    } else if (keys.matches(key, "tui.select.cancel") || keys.matches(key, "tui.input.tab")) {
      list = undefined;
    } else {
      list.isRowMeant = MOVES.some((move) => keys.matches(key, move));
    }
    return undefined;
  });

  context.ui.addAutocompleteProvider((current) => ({
    triggerCharacters: ["#"],
    async getSuggestions(lines, line, column, options) {
      const before = [...lines.slice(0, line), (lines[line] ?? "").slice(0, column)].join("\n");
      const request = /#\S*$/.test(before)
        ? runForJson<Completions>(["complete", "--no-headings", "--", before], { context, signal: options.signal })
        : undefined;
      const found = await request?.catch(() => undefined);
      const items = found?.items.map(({ text, label, detail }) => ({ value: text, label, description: detail }));
      const ours = found && items?.length ? { prefix: found.typed, items } : undefined;
      const suggestions = ours ?? (await current.getSuggestions(lines, line, column, options));
      if (!options.signal.aborted) {
        list = ours && { items: ours.items, isRowMeant: Boolean(found?.preselect) };
      }
      return suggestions;
    },
    applyCompletion: (...args) => current.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => current.shouldTriggerFileCompletion?.(...args) ?? true,
  }));
}
