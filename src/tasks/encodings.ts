// Works out how a file was saved. Each guess must give back the very same bytes, or it is not made.
import { createRequire } from 'node:module';
import type Iconv from 'iconv-lite';

export interface Encoding {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const UTF8: Encoding = { decode: (bytes) => bytes.toString(), encode: (text) => Buffer.from(text) };

function utf16(bigEndian: boolean): Encoding {
  const order = (bytes: Buffer): Buffer =>
    bigEndian ? Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16() : bytes;
  return { decode: (bytes) => order(bytes).toString('utf16le'), encode: (text) => order(Buffer.from(text, 'utf16le')) };
}

function legacy(name: 'GBK' | 'cp1252'): Encoding {
  const iconv = createRequire(import.meta.url)('iconv-lite') as typeof Iconv;
  return { decode: (bytes) => iconv.decode(bytes, name), encode: (text) => iconv.encode(text, name) };
}

/** With no mark, UTF-16 shows in the zero halves of its ASCII characters, which no other text has. */
function wideEncoding(bytes: Buffer): Encoding | null {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe' || mark === 'feff') return utf16(mark === 'feff');
  const zeros = [...bytes.subarray(0, 4096).entries()].filter(([, byte]) => byte === 0);
  if (zeros.length < Math.min(bytes.length, 4096) / 16 || zeros.length === 0) return null;
  return utf16(zeros.filter(([index]) => index % 2 === 0).length > zeros.length / 2);
}

const UTF8_SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}/;

/** Everyday Chinese is pairs from GBK's first two levels. A Western language has its accents among ASCII letters. */
function legacyEncoding(bytes: Buffer): Encoding | null {
  const raw = bytes.toString('latin1');
  const runs = raw.match(/[\x80-\xff]+/g) ?? [];
  const inUtf8 = runs.filter((run) => !Buffer.from(run, 'latin1').toString().includes('\ufffd'));
  if (raw.startsWith('\xef\xbb\xbf') || inUtf8.length * 2 >= runs.length) return null;
  const pairs = raw.match(/[\x81-\xfe][^]?/g) ?? [];
  const everyday = pairs.filter((pair) => /^[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]$/.test(pair));
  if (everyday.length * 3 >= pairs.length * 2 && pairs.length > 0) return legacy('GBK');
  return runs.every((run) => run.length < 4) && !inUtf8.some((run) => UTF8_SEQUENCE.test(run))
    ? legacy('cp1252')
    : null;
}

export function decode(bytes: Buffer): { text: string; encoding: Encoding } | null {
  const tried = (encoding: Encoding | null): { text: string; encoding: Encoding } | null => {
    const text = encoding?.decode(bytes) ?? '';
    return encoding && !text.includes('\0') && encoding.encode(text).equals(bytes) ? { text, encoding } : null;
  };
  const wide = wideEncoding(bytes);
  return wide ? tried(wide) : (tried(UTF8) ?? tried(legacyEncoding(bytes)));
}
