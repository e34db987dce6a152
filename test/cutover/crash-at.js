// Preloaded with `--import`: dies just before the Nth durable change.
import { files } from '../../dist/durable/file-layer.js';

let remaining = Number(process.env.CRASH_AT);
for (const name of ['open', 'rename', 'link']) {
  const real = files[name];
  files[name] = (...args) => {
    if (args[1] !== 'r' && --remaining === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
