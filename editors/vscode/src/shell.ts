// Chooses the shell into which a command of the server is typed.

const POWERSHELL = /(^|[\\/])(pwsh|powershell)(\.exe)?$/i;

/**
 * Nothing for the user's own. On Windows the server quotes for PowerShell: mostly in double quotes, which every shell
 * there reads alike, and else in single ones, inside which cmd would run what follows an `&`.
 */
export function shellFor(command: string, usersShell: string, platform = process.platform): string | undefined {
  const needsPowerShell = platform === "win32" && command.includes(" '");
  return needsPowerShell && !POWERSHELL.test(usersShell) ? "powershell.exe" : undefined;
}
