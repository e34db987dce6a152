import path from 'node:path';
import { describeRun, run } from '../system/subprocess.js';

/** lsof names only our own user's processes. netstat names none, but lists everyone's sockets. */
export async function macPortHolders(port: number, toolFolder = '/usr/sbin'): Promise<number[][]> {
  const ask = async (tool: string, ...args: string[]): Promise<string> => {
    const result = await run(path.join(toolFolder, tool), args);
    // lsof exits 1 when it finds nothing.
    if (result.failure) throw new Error(`${tool} failed: ${describeRun(result)}`);
    return result.stdout.toString();
  };
  const pids = (await ask('lsof', '-t', '-nP', `-iTCP:${port}`, '-sTCP:LISTEN')).match(/\d+/g);
  if (pids) return pids.map((pid) => [Number(pid)]);
  const listener = new RegExp(String.raw`\.${port} +\*\.\* +LISTEN`);
  return listener.test(await ask('netstat', '-an', '-p', 'tcp')) ? [[]] : [];
}
