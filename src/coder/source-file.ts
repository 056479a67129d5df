import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { entryAt } from '../system/files.ts';

const LARGEST = 20 * 1024 * 1024;

/** A text file in whatever encoding it has. `encode(text)` gives back its very bytes. */
export interface SourceFile {
  text: string;
  stamp: string;
  mode: number;
  /** Its encoding is unknown, so each byte stands for itself, and only ASCII can safely be added. */
  opaque: boolean;
  encode(text: string): Buffer;
}

export const stampOf = (bytes: Buffer): string => createHash('sha1').update(bytes).digest('base64url').slice(0, 12);

function decode(bytes: Buffer): Pick<SourceFile, 'text' | 'opaque' | 'encode'> | null {
  const mark = bytes.toString('hex', 0, 3);
  if (/^(fffe|feff)/.test(mark) && bytes.length % 2 === 0) {
    const order = (buffer: Buffer): Buffer => (mark.startsWith('feff') ? Buffer.from(buffer).swap16() : buffer);
    return {
      text: order(bytes).toString('utf16le', 2),
      opaque: false,
      encode: (text) => order(Buffer.from(`\ufeff${text}`, 'utf16le')),
    };
  }
  if (bytes.includes(0)) return null;
  const [text, bom] = [bytes.toString(), mark === 'efbbbf' ? '\ufeff' : ''];
  if (Buffer.from(text).equals(bytes)) {
    return { text: text.slice(bom.length), opaque: false, encode: (edited) => Buffer.from(bom + edited) };
  }
  return { text: bytes.toString('latin1'), opaque: true, encode: (edited) => Buffer.from(edited, 'latin1') };
}

/** Null if there is no such file. Throws, with a message for the model, if it is not a text file. */
export function readSource(path: string, name: string): SourceFile | null {
  const entry = entryAt(path);
  if (!entry) return null;
  if (!entry.isFile()) {
    throw new Error(entry.isDirectory() ? `${name} is a folder. Use glob to list it.` : `${name} is not a plain file.`);
  }
  if (entry.size > LARGEST) throw new Error(`${name} is over 20 MB. Use bash to look at parts of it.`);
  const bytes = readFileSync(path);
  const decoded = decode(bytes);
  if (!decoded) throw new Error(`${name} is a binary file.`);
  return { ...decoded, stamp: stampOf(bytes), mode: entry.mode & 0o7777 };
}
