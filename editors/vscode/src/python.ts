// Finds a Python that can run the server. This happens whenever Markdown is opened, so it must never raise a dialog.

import { execFile } from "node:child_process";
import { readdir, realpath } from "node:fs/promises";
import * as path from "node:path";

export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  /** System folders such as /usr/bin are looked up under this folder. */
  root: string;
}

/** If no Python will do, `refusal` is what launch.py said of the first one that ran it. */
export interface Search {
  python?: string;
  refusal?: string;
}

const THIS_MACHINE: Machine = { platform: process.platform, env: process.env, root: "/" };
const REFUSAL = /^Pi Sessions cannot use .*/ms;
const PYTHON_NAME = /^python(3(\.[1-9]\d)?)?$/;
const PYTHON_NAME_ON_WINDOWS = /^(py|python3?)\.exe$/i;

/** Finds the first Python that launch.py, in `cwd`, accepts. If the user has chosen one, no other is tried. */
export async function findPython(chosen: string, cwd: string, machine = THIS_MACHINE): Promise<Search> {
  let refusal: string | undefined;
  for (const python of chosen ? await candidatesFor(chosen, machine) : await installed(machine)) {
    if (await isApplePython(python, machine)) {
      continue;
    }
    const { succeeded, stderr } = await run(python, launchArgs(cwd, "--check"), cwd);
    if (succeeded) {
      return { python };
    }
    refusal ??= REFUSAL.exec(stderr)?.[0].trim();
  }
  return { refusal };
}

export function launchArgs(extension: string, argument: string): string[] {
  return ["-I", "-S", "-X", "utf8", path.join(extension, "launch.py"), argument];
}

export function howToGetPython(platform = process.platform): string {
  const commands: Record<string, string> = {
    darwin: "`brew install python`",
    win32: "`winget install Python.Python.3.13`",
  };
  return `Install it from python.org or with ${commands[platform] ?? "your package manager"}`;
}

interface Outcome {
  succeeded: boolean;
  stdout: string;
  stderr: string;
}

export function run(command: string, args: string[], cwd: string): Promise<Outcome> {
  return new Promise<Outcome>((resolve) => {
    const options = { cwd, timeout: 10_000, windowsHide: true };
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ succeeded: !error, stdout, stderr }),
    );
    child.stdin?.end();
  }).catch(() => ({ succeeded: false, stdout: "", stderr: "" }));
}

/** On macOS a bare name is looked up here, since the system's own search could find Apple's Python. */
async function candidatesFor(chosen: string, machine: Machine): Promise<string[]> {
  const isBare = machine.platform === "darwin" && path.basename(chosen) === chosen;
  return isBare ? (await foldersToSearch(machine)).map((folder) => path.join(folder, chosen)) : [chosen];
}

/** The Microsoft Store's stub is safe to try: it opens the Store only when it is given no arguments. */
async function installed(machine: Machine): Promise<string[]> {
  const name = machine.platform === "win32" ? PYTHON_NAME_ON_WINDOWS : PYTHON_NAME;
  const folders = await foldersToSearch(machine);
  const byFolder = await Promise.all(folders.map((folder) => pathsIn(folder, name)));
  return byFolder.flatMap((pythons) => [...pythons.filter(isUnnumbered), ...pythons.filter(isNumbered)]);
}

const isNumbered = (python: string) => /\.\d+$/.test(python);
const isUnnumbered = (python: string) => !isNumbered(python);

async function foldersToSearch(machine: Machine): Promise<string[]> {
  const onPath = (machine.env.PATH ?? "").split(path.delimiter).map((folder) => folder.replaceAll('"', ""));
  return [...new Set([...onPath, ...(await usualFolders(machine))])].filter((folder) => path.isAbsolute(folder));
}

/** An editor that was started from the Dock has a short PATH, and Windows' installer by default adds nothing to it. */
async function usualFolders({ platform, env, root }: Machine): Promise<string[]> {
  if (platform === "darwin") {
    const fromPythonOrg = await pathsIn(path.join(root, "Library/Frameworks/Python.framework/Versions"), /^3\./);
    return [
      path.join(root, "opt/homebrew/bin"),
      path.join(root, "usr/local/bin"),
      ...fromPythonOrg.map((version) => path.join(version, "bin")),
      path.join(root, "opt/local/bin"),
      path.join(env.HOME ?? "", ".local/bin"),
    ];
  }
  if (platform === "win32") {
    const forTheUser = await pathsIn(path.join(env.LOCALAPPDATA ?? "", "Programs", "Python"), /^Python3/);
    return [...forTheUser, ...(await pathsIn(env.ProgramFiles ?? "", /^Python3/))];
  }
  return [];
}

/** Apple's Python is 3.9 at best. Without Xcode's tools it is a stub, which opens a dialog to install them. */
async function isApplePython(python: string, { platform, root }: Machine): Promise<boolean> {
  if (platform !== "darwin") {
    return false;
  }
  const spellings = [python, await realpath(python).catch(() => python)];
  return spellings.some((spelling) => path.dirname(spelling) === path.join(root, "usr/bin"));
}

/** Returns the matching paths, with the highest version first. */
async function pathsIn(folder: string, name: RegExp): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((one) => name.test(one))
    .sort((one, other) => other.localeCompare(one, "en", { numeric: true }))
    .map((one) => path.join(folder, one));
}
