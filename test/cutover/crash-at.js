// Preloaded with `--import`: dies just before the Nth durable change.
import files from 'node:fs/promises';

const isRead = (name, flags = 'r') => name === 'open' && flags === 'r';

let remaining = Number(process.env.CRASH_AT);
for (const name of ['open', 'rename', 'link']) {
  const real = files[name];
  files[name] = (...args) => {
    if (!isRead(name, args[1]) && --remaining === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
