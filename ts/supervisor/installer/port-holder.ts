import { identifyProcess } from '../../system/process-identity.js';
import { portHolders } from '../port.js';

/** For people only: nothing is ever done to this process. */
export async function describeBusyPort(port: number): Promise<string> {
  // A watcher's copy has no systeminformation, and a small container has none of the programs that it runs.
  const holder =
    (await askSystemInformation(port).catch(() => null)) ?? (await askKernel(port).catch(() => null));
  return `Port ${port} is in use by ${holder ?? 'a process that we may not look at'}.`;
}

async function askSystemInformation(port: number): Promise<string | null> {
  const { networkConnections } = await import('systeminformation');
  const listener = (await networkConnections()).find(
    ({ localPort, state, pid }) => localPort === String(port) && state.startsWith('LISTEN') && pid > 0,
  );
  return listener ? named(listener.pid, listener.process) : null;
}

async function askKernel(port: number): Promise<string | null> {
  const [pid] = (await portHolders(port)).flat();
  return pid === undefined ? null : named(pid, '');
}

function named(pid: number, name: string): string {
  return `${name || (identifyProcess(pid)?.name ?? 'a process')} (pid ${pid})`;
}
