// Prints what Pi's SessionManager makes of each file named on the command line.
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

console.log(JSON.stringify(process.argv.slice(2).map(read)));
