import { files } from '../../dist/durable/file-layer.js';

const HANDLE_CALLS = ['read', 'write', 'stat', 'truncate', 'sync'];

/** Calls `before(call, file, ...args)` ahead of each call of the durable file layer. Gives the way to stop. */
export function watchFileLayer(before) {
  const real = { ...files };
  for (const [name, call] of Object.entries(real)) {
    files[name] = async (file, ...args) => {
      await before(name, String(file), ...args);
      const result = await call(file, ...args);
      return name === 'open' ? watchHandle(result, String(file), before) : result;
    };
  }
  return () => Object.assign(files, real);
}

export function systemError(code) {
  return Object.assign(new Error(`${code}: injected`), { code });
}

function watchHandle(handle, file, before) {
  const calls = HANDLE_CALLS.map((name) => [
    name,
    async (...args) => {
      await before(name, file, ...args);
      return handle[name](...args);
    },
  ]);
  return { ...Object.fromEntries(calls), close: () => handle.close() };
}
