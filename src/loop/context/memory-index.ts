import { appendFileSync } from 'node:fs';
import { create, insert, search, type AnyOrama } from '@orama/orama';
import * as z from 'zod';
import { checkFormat, Refusal } from '../../core/errors.ts';
import { parseJson } from '../../core/text.ts';
import { readIfPresent, writeAtomically } from '../../system/files.ts';
import { maskedJson } from '../../system/secrets.ts';

const MEMORY_FORMAT = 1;
const Header = z.object({ memory: z.literal('pawl'), format: z.number() });
const Line = z.object({ text: z.string(), model: z.string().optional(), vector: z.array(z.number()).optional() });
export type Passage = z.infer<typeof Line>;

/** Words, the parts of names in code, and for scripts written without spaces each character and each pair. */
function tokenize(text: string): string[] {
  const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu;
  const pairs = [...text.matchAll(unspaced)].flatMap(([run]) =>
    Array.from(run).flatMap((character, index, all) => [character, character + (all[index + 1] ?? '')]),
  );
  const spaced = text.replace(unspaced, ' ');
  const words =
    `${spaced} ${spaced.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')}`.toLowerCase().match(/[\p{L}\p{N}]{2,40}/gu) ?? [];
  return [...new Set([...words, ...pairs])];
}

/** The file is JSON lines and only ever grows, so that a crash can tear no more than its last line. */
function load(file: string): Passage[] {
  const text = readIfPresent(file) ?? '';
  if (text === '') writeAtomically(file, `${JSON.stringify({ memory: 'pawl', format: MEMORY_FORMAT })}\n`, 0o600);
  const [first = '', ...lines] = text.split('\n');
  const format = text === '' ? MEMORY_FORMAT : Header.safeParse(parseJson(first)).data?.format;
  if (format === undefined) {
    throw new Refusal(`${file} is not a file of Pawl's memory.`, 'Name a new file, or one that Pawl made.');
  }
  checkFormat(file, format, MEMORY_FORMAT);
  if (text !== '' && !text.endsWith('\n')) appendFileSync(file, '\n');
  return lines.flatMap((line) => Line.safeParse(parseJson(line)).data ?? []);
}

/** Passages, searchable by keyword, and by meaning where they have a vector from `model`. */
export class MemoryIndex {
  readonly #file: string | undefined;
  readonly #model: string | undefined;
  readonly #known = new Set<string>();
  readonly #words: AnyOrama = create({
    schema: { text: 'string' },
    components: { tokenizer: { language: 'any', normalizationCache: new Map(), tokenize } },
  });
  #vectors: AnyOrama | null = null;
  /** Passages that have no vector from this model yet. */
  readonly unembedded = new Set<string>();

  constructor(file: string | undefined, model: string | undefined) {
    this.#file = file;
    this.#model = model;
    for (const passage of file === undefined ? [] : load(file)) this.#index(passage);
  }

  add(passage: Passage): void {
    if (this.#known.has(passage.text) && !passage.vector) return;
    if (this.#file !== undefined) appendFileSync(this.#file, `${maskedJson(passage)}\n`);
    this.#index(passage);
  }

  #index({ text, model, vector }: Passage): void {
    if (!this.#known.has(text)) {
      void insert(this.#words, { text });
      this.#known.add(text);
      if (this.#model !== undefined) this.unembedded.add(text);
    }
    if (!vector || model !== this.#model || !this.unembedded.delete(text)) return;
    this.#vectors ??= create({ schema: { vector: `vector[${vector.length}]` } as const });
    void insert(this.#vectors, { text, vector });
  }

  /** Both rankings count, each passage by how high it stands in them. */
  async find(query: string, vector: number[] | undefined, limit: number): Promise<string[]> {
    const byWords = await search(this.#words, { term: query, limit: 4 * limit });
    const byMeaning =
      vector &&
      this.#vectors &&
      (await search(this.#vectors, {
        mode: 'vector',
        vector: { value: vector, property: 'vector' },
        similarity: 0.2,
        limit: 4 * limit,
      }));
    const scores = new Map<string, number>();
    // Meaning goes first, so that it wins a tie against a match on some common word.
    for (const hits of [byMeaning?.hits ?? [], byWords.hits]) {
      hits.forEach(({ document }, rank) => {
        const { text } = Line.pick({ text: true }).parse(document);
        scores.set(text, (scores.get(text) ?? 0) + 1 / (1 + rank));
      });
    }
    return [...scores]
      .toSorted((a, b) => b[1] - a[1])
      .slice(0, limit)
      .map(([text]) => text);
  }
}
