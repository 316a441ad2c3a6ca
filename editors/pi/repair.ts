// Rescues the running session when the provider rejects every request.

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { runForJson } from "./program.ts";
import { oneLine } from "./text.ts";
import { openFork, REPAIR } from "./turn.ts";

interface Review {
  repair: { problems: { line: number; message: string }[] } | null;
}

export async function repair(_words: string, context: ExtensionCommandContext): Promise<void> {
  const path = context.sessionManager.getSessionFile();
  if (!path) {
    return context.ui.notify("This session is not saved, so it cannot be forked.", "info");
  }
  // After /tree, the branch in use is not the one that ends the file.
  const leaf = context.sessionManager.getLeafId();
  const isAtTheEnd = !leaf || leaf === context.sessionManager.getEntries().at(-1)?.id;
  await openFork(context, { path, cwd: context.cwd }, isAtTheEnd ? undefined : leaf, REPAIR);
}

/** If the last reply failed because of something in the history, says so. It never fails, since nobody asked for it. */
export async function offerRepair(context: ExtensionContext): Promise<void> {
  try {
    const path = context.sessionManager.getSessionFile();
    const last = context.sessionManager
      .getBranch()
      .filter((entry) => entry.type === "message")
      .at(-1);
    if (!path || last?.message.role !== "assistant" || last.message.stopReason !== "error") {
      return;
    }
    const cause = (await runForJson<Review>(["review", "--", path, last.id], { context })).repair?.problems[0];
    if (cause) {
      const advice = "/session-repair goes on in a fork without it, and keeps the later work.";
      context.ui.notify(
        oneLine(`Line ${cause.line} of this session is rejected: ${cause.message}. ${advice}`),
        "warning",
      );
    }
  } catch {
    // The program may be missing, or the user may have left the session.
  }
}
