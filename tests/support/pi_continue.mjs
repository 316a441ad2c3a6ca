// Prints the session file that `pi -c` picks in a folder.
import { SessionManager } from "@earendil-works/pi-coding-agent";

process.stdout.write(SessionManager.continueRecent(process.argv[2], process.argv[3]).getSessionFile());
