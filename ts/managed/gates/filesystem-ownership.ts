import { lstat } from 'node:fs/promises';
import type { Gate } from '../../engine/gate.js';
import { allow, refuse } from '../../engine/verdict.js';

const HINT = "Run it as the workspace's own user.";

export const filesystemOwnership: Gate = {
  id: 'filesystem-ownership',
  async check({ path, checkout }) {
    const uid = process.geteuid?.();
    if (uid === 0) return refuse('running_as_root', 'managed cleanup never acts as root', HINT);
    for (const folder of [path, checkout?.path ?? path]) {
      if ((await lstat(folder)).uid !== uid) {
        return refuse('not_ours', `${folder} belongs to another user`, HINT);
      }
    }
    return allow();
  },
};
