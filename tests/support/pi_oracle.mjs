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

async function list(folder) {
  const sessions = await SessionManager.listAll(folder);
  return sessions.map((session) => [session.id, session.modified.toISOString()]);
}

const QUESTIONS = {
  read: (...paths) => paths.map(read),
  list,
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
