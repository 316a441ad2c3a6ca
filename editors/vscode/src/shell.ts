// Chooses the shell that runs a command line from the server.

const POWERSHELL = /(^|[\\/])(pwsh|powershell)(\.exe)?$/i;

/**
 * Returns undefined if the user's own shell will do. On Windows the server quotes for PowerShell. Every shell there
 * reads its double quotes alike, but inside its single quotes cmd would run whatever follows an `&`.
 */
export function shellFor(command: string, usersShell: string, platform = process.platform): string | undefined {
  const needsPowerShell = platform === "win32" && command.includes(" '");
  return needsPowerShell && !POWERSHELL.test(usersShell) ? "powershell.exe" : undefined;
}
