// A scripted model. Given a # reference, it walks session_read, each call built from the answer before it.
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai";

const textOf = ({ content }) => (typeof content === "string" ? content : content.map((block) => block.text ?? "").join(""));
const last = (request) => textOf(request.messages.at(-1));
const call = (parameters) => fauxAssistantMessage([fauxToolCall("session_read", parameters)], { stopReason: "toolUse" });

export default function (pi) {
  const faux = fauxProvider();
  let session, words;
  const scripts = {
    walk: [
      (request) => call({ action: "find", query: last(request).match(/#\S+/)[0] }),
      (request) => call({ action: "outline", session: (session = last(request).match(/[0-9a-f-]{36}/)[0]) }),
      (request) => call({ action: "detail", session, turns: last(request).match(/T001/)[0] }),
      () => call({ action: "family", session }),
      (request) => call({ action: "result", session: last(request).match(/sa-[0-9a-f-]{36}/)[0] }),
      (request) => fauxAssistantMessage(`The subagent said: ${last(request)}`),
    ],
    recall: [
      (request) => call({ action: "recall", query: last(request) }),
      (request) => fauxAssistantMessage(last(request)),
    ],
    reach: [
      (request) => call({ action: "recall", query: (words = last(request)) }),
      (request) => {
        const [, reference, entry] = last(request).match(/^(#\S+) .*\n +\w+ (\S+):/);
        return call({ action: "entry", session: reference, entry, query: words });
      },
      (request) => fauxAssistantMessage(last(request)),
    ],
    // The prompt is a list of calls, in JSON. It makes them all, and repeats what it was told.
    listed: [
      (request) => fauxAssistantMessage(JSON.parse(last(request)).map((one) => fauxToolCall("session_read", one)), { stopReason: "toolUse" }),
      (request) => fauxAssistantMessage(request.messages.filter((one) => one.role === "toolResult").map(textOf).join("\n")),
    ],
    mistake: [
      () => call({ action: "outline", session: "no-such-session" }),
      (request) => fauxAssistantMessage(`isError=${request.messages.at(-1).isError} ${last(request)}`),
    ],
    slow: [(_request, { signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(fauxAssistantMessage("late"))))],
    stuck: [
      () => fauxAssistantMessage([fauxToolCall("", {})], { stopReason: "toolUse" }),
      () => fauxAssistantMessage([], { stopReason: "error", errorMessage: "400 name must not be empty" }),
    ],
    echo: [(request) => fauxAssistantMessage(request.messages.filter((one) => one.role !== "system").map(textOf).join("|"))],
  };
  faux.setResponses(scripts[process.env.FAUX_SCRIPT]);
  pi.registerProvider(faux.provider);
  pi.registerCommand("faux-tool", {
    handler: async () => console.log(JSON.stringify(pi.getAllTools().find(({ name }) => name === "session_read"))),
  });
}
