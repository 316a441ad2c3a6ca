// Offers the actions on a chosen turn: refer to it, or continue from it in a fork.

import { existsSync, realpathSync } from "node:fs";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { choose, type Row } from "./dialogs.ts";
import { pastable, runForJson } from "./program.ts";
import { oneLine, printable } from "./text.ts";

export interface Turn {
  heading: string;
  path: string;
  /** This is the folder of the session's project. */
  cwd: string;
  reference: string;
  /** This can be any entry of the turn. */
  entry: string;
  /** This is the argument for `pi-lsp fork` that ends a fork after the turn. */
  end: string;
}

interface Fork {
  path: string;
  notes: string[];
  resume: string;
}

type Action = () => void | Promise<void>;

export const REPAIR = "--repair";

export async function actOnTurn(context: ExtensionCommandContext, turn: Turn): Promise<void> {
  const { reference, entry, end } = turn;
  const offer = (title: string, value: Action): Row<Action> => ({ title, value, facts: [] });
  const rows = [
    offer("Put its reference into the prompt", () => insertReference(context, reference)),
    offer("Open a fork after this turn", () => openFork(context, turn, end)),
    offer("Retry this turn in a fork, and edit its prompt", () => openFork(context, turn, entry, "--before")),
  ];
  const action = await choose(context, { heading: turn.heading, rows });
  await action?.();
}

export function insertReference(context: ExtensionContext, reference: string): void {
  context.ui.setEditorText(`${context.ui.getEditorText()}${oneLine(reference)} `);
}

export async function openFork(
  context: ExtensionCommandContext,
  source: Pick<Turn, "path" | "cwd">,
  entry: string | undefined,
  ...flags: string[]
): Promise<void> {
  if (!context.isIdle() && !(await context.ui.confirm("Pi is still working", "Stop it, and open the fork?"))) {
    return;
  }
  const where = entry ? [source.path, entry] : [source.path];
  // The fork of another project's session goes where a Pi started in that project would keep it, not to this Pi's folder.
  // If that project is not on this machine, the fork moves to this Pi's folder.
  const options = !existsSync(source.cwd) || isSameFolder(source.cwd, context.cwd) ? { context } : {};
  let fork: Fork;
  try {
    fork = await runForJson<Fork>(["fork", ...flags, "--", ...where], options);
  } catch (error) {
    const { message } = error as Error;
    // The error may suggest another entry or --anyway, which only the command line accepts.
    context.ui.notify(printable(`${message}\nThe command was: ${pastable(["fork", ...where, ...flags])}`), "error");
    const canRepair = message.includes(`(${REPAIR})`) && !flags.includes(REPAIR);
    if (canRepair && (await context.ui.confirm("Repair it in the fork?", "The session itself stays as it is."))) {
      await openFork(context, source, entry, ...flags, REPAIR);
    }
    return;
  }
  const folderBefore = context.cwd;
  // After a switch, `context` is stale and throws.
  const { cancelled } = await context.switchSession(fork.path, {
    withSession: (inFork) => Promise.resolve(onForkOpened(inFork, fork, folderBefore, entry)),
  });
  if (cancelled) {
    context.ui.notify(printable(`The fork was written but not opened. Resume it with: ${fork.resume}`), "warning");
  }
}

function isSameFolder(one: string, other: string): boolean {
  try {
    return realpathSync.native(one) === realpathSync.native(other);
  } catch {
    return false; // one of them is not on this machine
  }
}

function onForkOpened(context: ExtensionContext, fork: Fork, folderBefore: string, entry?: string): void {
  const notes = [...fork.notes];
  if (context.cwd !== folderBefore) {
    notes.push(`Pi now works in the fork's folder, ${context.cwd}.`);
  }
  if (entry) {
    notes.push("The project's files are as they are now, not as they were at that turn.");
  }
  // Pi's own "Resumed session" comes after this callback, and would overwrite the notes.
  setImmediate(() => context.ui.notify(notes.map(oneLine).join("\n"), "info"));
}
