// Lets the user turn other agents on and off. The server lists them and writes the setting.

import type { Connection } from "./connection";
import { showQuickPick } from "./dialogs";

interface AgentState {
  agent: string;
  title: string;
  on: boolean;
  folders: string[];
  exists: boolean;
}

export async function chooseAgents(connection: Connection): Promise<unknown> {
  const { agents } = await connection.command<{ agents: AgentState[] }>("agents", {});
  const items = agents.map(({ agent, title, on, folders, exists }) => ({
    agent,
    label: title,
    description: exists ? undefined : "folder not found",
    detail: folders.join(", "),
    picked: on,
  }));
  const placeHolder = "Agents whose sessions to list and search, besides Pi's";
  const on = await showQuickPick(items, { canPickMany: true, placeHolder });
  if (!on) {
    return undefined;
  }
  const off = items.filter((item) => !on.includes(item));
  const names = (chosen: typeof items) => chosen.map(({ agent }) => agent).join();
  return connection.command("agents", { on: names(on), off: names(off) });
}
