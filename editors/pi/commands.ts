// Defines the slash commands. Each lets the user pick a session or a turn from a list.

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { choose, waitFor } from "./dialogs.ts";
import { runForJson } from "./program.ts";
import { repair } from "./repair.ts";
import { localTime, printable, project } from "./text.ts";
import { actOnTurn, insertReference } from "./turn.ts";

type Command = (words: string, context: ExtensionCommandContext) => Promise<void>;

interface Session {
  id: string;
  path: string;
  title: string;
  cwd: string;
  lastActive: string;
  agent: string;
}

interface Found {
  sessions: Session[];
  truncated: boolean;
}

interface OutlinedTurn {
  turn: string;
  entry: string;
  request: string | null;
  time: string | null;
}

interface Hit {
  path: string;
  turn: string;
  entry: string;
  last: string;
  reference: string;
  snippet: string;
  title: string;
  time: string | null;
  cwd: string;
  agent: string;
  fix?: { summary: string } | null;
}

const MORE_SESSIONS = "More sessions match. Add words to the command to find them.";
const HITS = "20";

export function addCommands(pi: ExtensionAPI): void {
  function add(name: string, description: string, command: Command): void {
    pi.registerCommand(name, {
      description,
      handler: (words, context) =>
        command(words, context).catch((error: Error) => context.ui.notify(printable(error.message), "error")),
    });
  }
  add("session-pick", "Put a reference to an earlier session of this project into the prompt", pick);
  add("session-recall", "Find an earlier turn from a few words or an error, then refer to it, fork or retry", recall);
  add("session-fork", "Choose a session and a turn, then refer to it, fork or retry", fork);
  add("session-repair", "Go on in a fork of this session without what the provider rejects", repair);
}

async function pick(words: string, context: ExtensionCommandContext): Promise<void> {
  const { sessions, truncated } = await find(context, words, "--cwd", `project:${context.cwd}`);
  const others = sessions.filter(({ id }) => id !== context.sessionManager.getSessionId());
  if (!others.length) {
    return context.ui.notify("No earlier session of this project matches.", "info");
  }
  const rows = others.map((session) => {
    return {
      value: session.id,
      title: session.title,
      facts: [localTime(session.lastActive), ...agentOf(session, others)],
    };
  });
  const id = await choose(context, { heading: "Refer to a session", rows, remark: truncated ? MORE_SESSIONS : null });
  if (id !== undefined) {
    insertReference(context, `#${id}`);
  }
}

async function recall(typed: string, context: ExtensionCommandContext): Promise<void> {
  const words = typed.trim() || (await context.ui.input("What do you remember of it?"))?.trim();
  if (!words) {
    return;
  }
  const found = await waitFor(context, "Searching your sessions…", (signal) =>
    runForJson<{ hits: Hit[]; partial: string | null }>(["recall", "--limit", HITS, "--", words], { context, signal }),
  );
  if (!found) {
    return;
  }
  if (!found.hits.length) {
    return context.ui.notify(printable(`No turn matches. ${found.partial ?? "Try other words."}`), "info");
  }
  const rows = found.hits.map((hit) => {
    const facts = [localTime(hit.time), hit.turn, project(hit.cwd), ...agentOf(hit, found.hits)];
    return {
      value: hit,
      title: hit.title,
      facts,
      passage: hit.fix ? `${hit.snippet} → ${hit.fix.summary}` : hit.snippet,
    };
  });
  const hit = await choose(context, { heading: `Turns about “${words}”`, rows, remark: found.partial });
  if (hit) {
    const isAbandoned = hit.turn.startsWith("~"); // several branches may have a turn of that name
    await actOnTurn(context, {
      ...hit,
      heading: `${hit.turn} of ${hit.title}`,
      end: isAbandoned ? hit.last : hit.turn,
    });
  }
}

async function fork(words: string, context: ExtensionCommandContext): Promise<void> {
  const session = await chooseSession(context, words);
  const chosen = session && (await chooseTurn(context, session));
  if (chosen) {
    const { turn, entry } = chosen;
    const heading = `${turn} of ${session.title}`;
    await actOnTurn(context, { ...session, heading, reference: `#${session.id}:${turn}`, entry, end: turn });
  }
}

/** This project's sessions come first. */
async function chooseSession(context: ExtensionCommandContext, words: string): Promise<Session | undefined> {
  const inProject = find(context, words, "--cwd", `project:${context.cwd}`);
  const [here, anywhere] = await Promise.all([inProject, find(context, words)]);
  const elsewhere = anywhere.sessions.filter(({ path }) => !here.sessions.some((own) => own.path === path));
  const sessions = [...here.sessions, ...elsewhere];
  const rows = sessions.map((session) => {
    const facts = [localTime(session.lastActive), project(session.cwd), ...agentOf(session, sessions)];
    return { value: session, title: session.title, facts };
  });
  if (!rows.length) {
    context.ui.notify("No session matches. /session-recall also looks through the answers.", "info");
    return undefined;
  }
  return choose(context, { heading: "Choose a session", rows, remark: anywhere.truncated ? MORE_SESSIONS : null });
}

async function chooseTurn(context: ExtensionCommandContext, session: Session): Promise<OutlinedTurn | undefined> {
  const { turns } = await runForJson<{ turns: OutlinedTurn[] }>(["outline", "--", session.path], { context });
  const rows = turns.reverse().map((turn) => {
    return { value: turn, title: turn.request || "(no typed prompt)", facts: [turn.turn, localTime(turn.time)] };
  });
  if (!rows.length) {
    context.ui.notify("That session has no turns.", "info");
    return undefined;
  }
  return choose(context, { heading: `Choose a turn of ${session.title}`, rows });
}

/** Returns the agent's name as a fact for a row, unless every row is a Pi session. */
function agentOf(row: Session | Hit, rows: (Session | Hit)[]): string[] {
  return rows.some(({ agent }) => agent && agent !== "pi") ? [row.agent] : [];
}

function find(context: ExtensionCommandContext, words: string, ...flags: string[]): Promise<Found> {
  return runForJson<Found>(["find", ...flags, "--", words], { context });
}
