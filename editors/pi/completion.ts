// Completes # references in Pi's prompt.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { runForJson } from "./program.ts";

interface Completions {
  typed: string;
  items: { text: string; label: string; detail: string }[];
}

export function addCompletion(context: ExtensionContext): void {
  context.ui.addAutocompleteProvider((current) => ({
    triggerCharacters: ["#"],
    async getSuggestions(lines, line, column, options) {
      const before = (lines[line] ?? "").slice(0, column);
      const request = /#\S*$/.test(before)
        ? runForJson<Completions>(["complete", "--no-headings", "--", before], { context, signal: options.signal })
        : undefined;
      const found = await request?.catch(() => undefined);
      if (!found?.items.length) {
        return current.getSuggestions(lines, line, column, options);
      }
      const items = found.items.map(({ text, label, detail }) => ({ value: text, label, description: detail }));
      return { prefix: found.typed, items };
    },
    applyCompletion: (...args) => current.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => current.shouldTriggerFileCompletion?.(...args) ?? true,
  }));
}
