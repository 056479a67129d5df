// The values of key-like variables are masked in whatever Pawl stores or shows. A mask names its variable, so a runner
// that has the variable can read its own journal back exactly.
import type { Environment } from './process.ts';

const KEY_LIKE =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|AUTH|PAT|DSN|WEBHOOK)(_|$)|[a-z](KEY|TOKEN|SECRET|PASSWORD)$/i;
const NOT_A_KEY = /_(FILE|PATH|DIR|SOCK|NAME|TYPE|METHOD|MODE|PROVIDER)$|^GIT_CONFIG_KEY_|(ISSUE|PROJECT|CACHE)_KEY$/i;
/** A plain word, a number or a ticket's id would mask ordinary text, and is no secret worth the name. */
const ORDINARY = /^(.{0,7}|[a-z]{1,11}|\d{1,11}|[A-Z]+-\d{1,7})$/s;
/** Where Pawl has shortened a text. */
const CUT = /(\s?\[…[^\]\n]*\]\s?|…)/;
/** The least of a secret that is masked on either side of a cut. */
const FRAGMENT = 6;
/** The fields that hold git's ids, which a cache key may equal. */
const IDS = new Set(['commit', 'base', 'tip', 'tree', 'onto', 'redOn', 'blob']);

const masks = new Map<string, string>();
let pattern: RegExp | null = null;

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

const isPath = (value: string): boolean => /^(~\/|\/[a-z]+\/|\/Users\/)/.test(value);

export function learnSecrets(variables: Environment): void {
  for (const [name, given] of Object.entries(variables)) {
    const value = given?.trim() ?? '';
    const isKey = KEY_LIKE.test(name) && !NOT_A_KEY.test(name);
    // A key of several lines may be printed a line at a time.
    const lines = value.includes('\n') ? value.split(/\r?\n/).filter((line) => /^[\w+/=]{20,}$/.test(line)) : [];
    const [, user, password = ''] = /:\/\/([^/\s:@]*):([^/\s@]+)@/.exec(value) ?? [];
    // In its place in a URL, even a plain word is known for a password.
    const inUrl = ORDINARY.test(password) && password !== user ? `:${password}@` : password;
    for (const secret of [isKey ? [value, ...lines] : [], inUrl].flat()) {
      if (ORDINARY.test(secret) || isPath(secret) || masks.has(secret)) continue;
      const taken = new Set(masks.values());
      let label = `[masked ${name}]`;
      for (let count = 2; taken.has(label); count++) label = `[masked ${name} ${count}]`;
      masks.set(secret, label);
    }
  }
  const longestFirst = [...masks.keys()].toSorted((a, b) => b.length - a.length);
  pattern =
    masks.size === 0
      ? null
      : new RegExp(longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
}
learnSecrets(process.env);

export const knownSecrets = (): string[] => [...masks.keys()];

function withoutFragments(text: string): string {
  const pieces = text.split(CUT);
  for (const secret of masks.keys()) {
    for (let at = 1; at < pieces.length; at += 2) {
      for (let length = secret.length - 1; length >= FRAGMENT; length--) {
        const [before = '', after = ''] = [pieces[at - 1], pieces[at + 1]];
        if (before.endsWith(secret.slice(0, length))) pieces[at - 1] = `${before.slice(0, -length)}[masked]`;
        if (after.startsWith(secret.slice(-length))) pieces[at + 1] = `[masked]${after.slice(length)}`;
      }
    }
  }
  return pieces.join('');
}

export function mask(text: string): string {
  if (!pattern) return text;
  const masked = text.replace(pattern, (secret) => masks.get(secret) ?? '');
  return masked.includes('…') ? withoutFragments(masked) : masked;
}

export function maskedJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, null, indent);
  if (!json.includes('…') && ![...masks.keys()].some((secret) => json.includes(inJson(secret)))) return json;
  return JSON.stringify(
    value,
    (key, field: unknown) => (typeof field === 'string' && !IDS.has(key) ? mask(field) : field),
    indent,
  );
}

export function unmaskJson(json: string): string {
  if (!json.includes('[masked ')) return json;
  return [...masks].reduce((text, [secret, label]) => text.replaceAll(inJson(label), () => inJson(secret)), json);
}
