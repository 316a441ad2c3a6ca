// Prints the sessions of a folder as Pi's own picker orders and dates them.
import { SessionManager } from "@earendil-works/pi-coding-agent";

const sessions = await SessionManager.listAll(process.argv[2]);
console.log(JSON.stringify(sessions.map((session) => [session.id, session.modified.toISOString()])));
