import http from 'node:http';
import https from 'node:https';
import { errorMessage } from '../../system/errors.js';
import type { Layout } from '../layout.js';
import { whoServes } from '../port.js';
import { type Control, type Heartbeat, readRuntime } from '../records.js';
import { isAlive } from '../service-tree.js';

const REQUEST_TIMEOUT_MS = 5000;

/** Null if the service is ready. */
export async function whyNotReady(
  layout: Layout,
  heartbeat: Heartbeat,
  control: Control,
): Promise<string | null> {
  const { port, readyUrl } = control;
  const runtime = readRuntime(layout);
  if (runtime?.id !== heartbeat.runtimeId || !isAlive(runtime.process)) return 'it is not running';
  if (readyUrl !== null) {
    return runtime.portWasFree ? askUrl(readyUrl) : `port ${port} was in use before it started`;
  }
  return {
    service: null,
    nobody: `nothing listens on port ${port}`,
    stranger: `another process serves port ${port}`,
    unseen: `we may not look at what serves port ${port}, so it needs --ready-url`,
  }[await whoServes(port, runtime)];
}

function askUrl(url: string): Promise<string | null> {
  const { get } = url.startsWith('https:') ? https : http;
  return new Promise((resolve) => {
    const request = get(
      url,
      { agent: false, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) },
      (response) => {
        const status = response.statusCode ?? 0;
        resolve(status >= 200 && status < 300 ? null : `${url} answers ${status}`);
        response.destroy();
      },
    );
    request.on('error', (error) => resolve(`${url} does not answer (${errorMessage(error) || error.name})`));
  });
}
