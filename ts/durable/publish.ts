import { chmod } from 'node:fs/promises';
import path from 'node:path';
import { files, withFile, writeFully } from './file-layer.js';
import { ensureFolder, syncFolder } from './folders.js';

export interface PublishOptions {
  /** Fail with `EEXIST` if the file is there, instead of replacing it. */
  exclusive?: boolean;
  /** By default 0600. The umask does not change a mode that is given. */
  mode?: number;
  /** Stage at this path, which must be new, and leave it there unless it is renamed into place. */
  staging?: string;
}

/** Writes a whole file durably. A reader sees the old content or the new, and never a part. */
export async function publish(
  file: string,
  content: Buffer | string,
  { exclusive = false, mode, staging }: PublishOptions = {},
): Promise<void> {
  const staged = staging ?? stagingPath(file);
  await ensureFolder(path.dirname(file));
  let isRenamed = false;
  try {
    await withFile(staged, 'wx', async (handle) => {
      if (mode !== undefined) await chmod(staged, mode);
      await writeFully(handle, Buffer.from(content), 0);
      await handle.sync();
    });
    await (exclusive ? files.link(staged, file) : files.rename(staged, file));
    isRenamed = !exclusive;
  } finally {
    if (staging === undefined && !isRenamed) await files.unlink(staged).catch(() => {});
  }
  await syncFolder(path.dirname(file));
}

export function stagingPath(file: string): string {
  return `${file}.${process.pid}.${crypto.randomUUID()}.tmp`;
}
