// Answers questions with Pi's own SessionManager, a line of JSON each. It stays up, since Pi takes a second to load.
import { createInterface } from "node:readline";
import { SessionManager, convertToLlm } from "@earendil-works/pi-coding-agent";

function read(path) {
  const manager = SessionManager.open(path);
  const branch = manager.getBranch().map((entry) => entry.id);
  const messages = convertToLlm(manager.buildSessionProjection().messages);
  const contextAt = {};
  for (const { id } of manager.getEntries()) {
    manager.branch(id);
    const given = manager.buildSessionProjection().entries.filter((entry) => convertToLlm(entry.messages).length);
    contextAt[id] = given.map((entry) => entry.sourceEntry.id);
  }
  return { id: manager.getSessionId(), name: manager.getSessionName() ?? "", branch, messages, contextAt };
}

/** The request that Pi would send next. It is taken before it leaves, and nothing is sent. */
async function request(path, api) {
  const { stream } = await import(`@earendil-works/pi-ai/api/${api}`);
  const messages = convertToLlm(SessionManager.open(path).buildSessionProjection().messages);
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const limits = { input: ["text", "image"], contextWindow: 200000, maxTokens: 1000, cost };
  const model = { id: "m", name: "m", api, provider: api.split("-")[0], baseUrl: "http://unused.invalid", ...limits };
  let payload;
  const onPayload = (taken) => {
    payload = taken;
    throw new Error("taken");
  };
  const fetch = () => Promise.reject(new Error("The request was not stopped."));
  const reply = await stream(model, { messages }, { apiKey: "none", onPayload, fetch }).result();
  return payload ?? Promise.reject(new Error(reply.errorMessage));
}

async function list(folder) {
  const sessions = await SessionManager.listAll(folder);
  return sessions.map((session) => [session.id, session.modified.toISOString()]);
}

const QUESTIONS = {
  read: (...paths) => paths.map(read),
  list,
  request,
  continue: (cwd, sessionFolder) => SessionManager.continueRecent(cwd, sessionFolder).getSessionFile(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { question, words, env } = JSON.parse(line);
  process.env = env;
  try {
    console.log(JSON.stringify({ answer: await QUESTIONS[question](...words) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
