// Prints the seconds that Pi takes to list the sessions of $PI_CODING_AGENT_DIR.
import { SessionManager } from "@earendil-works/pi-coding-agent";

const start = process.hrtime.bigint();
await SessionManager.listAll();
console.log(Number(process.hrtime.bigint() - start) / 1e9);
