import { access, constants, stat } from 'node:fs/promises';
import path from 'node:path';

/** The absolute folders on PATH, in order. */
export function searchFolders(): string[] {
  return [...new Set((process.env.PATH ?? '').split(path.delimiter))].filter((folder) =>
    path.isAbsolute(folder),
  );
}

/** Where `run` would find this program, or null. */
export async function findProgram(name: string): Promise<string | null> {
  for (const folder of searchFolders()) {
    const file = path.join(folder, process.platform === 'win32' ? `${name}.exe` : name);
    if (await isExecutable(file)) return file;
  }
  return null;
}

async function isExecutable(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}

/** One of Windows's own, by its whole path, since Windows would look in the current folder first. */
export function systemProgram(name: string): string {
  return path.join(process.env.SystemRoot ?? String.raw`C:\Windows`, 'System32', name);
}
