// A host name can follow the network, as it does on macOS by default, so the ledger also keeps a machine's id.
import { existsSync, statfsSync } from 'node:fs';
import path from 'node:path';
import { addon } from '../system/addon.js';
import { stateFolder } from '../system/folders.js';

/** What `statfs` calls the Linux filesystems that only one machine can mount. */
const LOCAL_FILESYSTEMS = Object.values({
  bcachefs: 0xca451a4e,
  btrfs: 0x9123683e,
  ext: 0xef53,
  f2fs: 0xf2f52010,
  tmpfs: 0x01021994,
  xfs: 0x58465342,
  zfs: 0x2fc12fc1,
});

/** Null where nothing tells this machine from the others that may share the ledger. */
export function ownMachine(): string | null {
  // Copies of one Linux image can have one id, and they could all mount one home folder.
  if (process.platform === 'linux' && !isOnLocalDisk(stateFolder())) return null;
  return addon().machineAlias();
}

function isOnLocalDisk(folder: string): boolean {
  if (!existsSync(folder) && folder !== path.dirname(folder)) return isOnLocalDisk(path.dirname(folder));
  return LOCAL_FILESYSTEMS.includes(statfsSync(folder).type);
}
