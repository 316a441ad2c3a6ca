import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import offerRetriedPrompt from "../../pi_lsp/formats/pi/retried_prompt.ts";
import { addCommands } from "./commands.ts";
import { addCompletion } from "./completion.ts";
import { offerRepair } from "./repair.ts";
import { addTool } from "./tool.ts";

export default async function (pi: ExtensionAPI): Promise<void> {
  const error = await addTool(pi);

  offerRetriedPrompt(pi);

  pi.on("session_start", (_event, context) => {
    if (context.mode !== "tui") {
      return;
    }
    addCommands(pi);
    addCompletion(context);
    if (error) {
      context.ui.notify(error.message, "warning");
    }
    void offerRepair(context);
  });

  pi.on("agent_end", (_event, context) => {
    if (context.mode === "tui") {
      void offerRepair(context);
    }
  });
}
