// Registers the session_read tool. Its description and parameters come from pi-lsp.

import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { run, runForJson } from "./program.ts";

type Schema = ToolDefinition["parameters"] & { description: string };

/** Without pi-lsp the tool is still there, and a call says what to install. */
const STUB = { type: "object", description: "Read earlier Pi sessions.", properties: { action: { type: "string" } } };

/** Resolves to the error if pi-lsp did not answer. */
export async function addTool(pi: ExtensionAPI): Promise<Error | undefined> {
  try {
    register(pi, await runForJson<Schema>(["tool", "--schema"]));
  } catch (error) {
    register(pi, STUB);
    return error as Error;
  }
}

function register(pi: ExtensionAPI, { description, ...parameters }: Schema): void {
  pi.registerTool({
    name: "session_read",
    label: "Read session",
    description,
    promptSnippet: "Read and search earlier sessions, including #<session id> references",
    promptGuidelines: [
      "With session_read, start with recall for a vague memory or brief for a hand-off, then entry or detail only what you need.",
      "Use session_read rather than reading session .jsonl files, and not for the current conversation.",
    ],
    parameters,
    async execute(_callId, call, signal, _onUpdate, context) {
      // The asking turn contains the query itself, so recall would otherwise rank it first.
      const variables = { PI_LSP_ASKING_SESSION: context.sessionManager.getSessionFile() };
      const text = await run(["tool", "-"], { context, signal, variables, input: JSON.stringify(call) });
      return { content: [{ type: "text", text }], details: undefined };
    },
  });
}
