// A Unix name is any bytes. In a string, each byte that is not UTF-8 stands as a lone surrogate from
// U+DC80 to U+DCFF, so it survives `node:path`, sets and JSON. Give `toBytes(path)` to `fs` and the addon.
import { isUtf8 } from 'node:buffer';

const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const ESCAPE_BASE = 0xdc00;

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  for (let start = 0; start < bytes.length;) {
    const length = [1, 2, 3, 4].find((size) => isUtf8(bytes.subarray(start, start + size)));
    text += length
      ? bytes.toString('utf8', start, start + length)
      : String.fromCharCode(ESCAPE_BASE + bytes.readUInt8(start));
    start += length ?? 1;
  }
  return text;
}

export function toBytes(text: string): Buffer {
  if (isPlainText(text)) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** Node can pass only such text to another program as an argument. */
export function isPlainText(text: string): boolean {
  return !ESCAPED_BYTE.test(text);
}

export function splitOnNul(bytes: Buffer): string[] {
  const fields = isUtf8(bytes)
    ? bytes.toString().split('\0')
    : bytes
        .toString('latin1')
        .split('\0')
        .map((field) => fromBytes(Buffer.from(field, 'latin1')));
  if (fields.at(-1) === '') fields.pop();
  return fields;
}

export function joinWithNul(fields: readonly string[]): Buffer {
  return toBytes(fields.map((field) => `${field}\0`).join(''));
}
