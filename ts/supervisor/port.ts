import { addon } from '../system/addon.js';
import { macPortHolders } from './port-macos.js';
import type { Runtime } from './records.js';
import { serviceMembers } from './service-tree.js';

/** For each socket that listens on the port, the pids that we can see holding it. */
export async function portHolders(port: number): Promise<number[][]> {
  return process.platform === 'darwin' ? macPortHolders(port) : addon().portHolders(port);
}

export async function isPortFree(port: number): Promise<boolean> {
  return (await portHolders(port)).length === 0;
}

export async function whoServes(
  port: number,
  runtime: Runtime | null,
): Promise<'nobody' | 'service' | 'stranger' | 'unseen'> {
  const sockets = await portHolders(port);
  if (sockets.length === 0) return 'nobody';
  if (sockets.some((holders) => holders.length === 0)) return 'unseen';
  const members = new Set(runtime ? (await serviceMembers(runtime)).map(({ pid }) => pid) : []);
  return sockets.every((holders) => holders.some((pid) => members.has(pid))) ? 'service' : 'stranger';
}
