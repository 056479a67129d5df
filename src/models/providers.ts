import { Refusal } from '../core/errors.ts';
import { nearest } from '../core/spelling.ts';
import type { EmbeddingModel, Model } from './model.ts';

export interface Connection {
  baseUrl?: string;
  /** By default, the provider's usual variable. */
  apiKey?: string;
}

interface Provider {
  languageModel(name: string): Model;
  embeddingModel(name: string): EmbeddingModel;
}

interface Entry {
  keys: string[];
  load(options: { apiKey?: string; baseURL?: string }): Promise<Provider>;
}

const PROVIDERS: Record<string, Entry> = {
  anthropic: {
    keys: ['ANTHROPIC_API_KEY'],
    load: async (options) => (await import('@ai-sdk/anthropic')).createAnthropic(options),
  },
  openai: { keys: ['OPENAI_API_KEY'], load: async (options) => (await import('@ai-sdk/openai')).createOpenAI(options) },
  google: {
    keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    load: async (options) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(options),
  },
  deepseek: {
    keys: ['DEEPSEEK_API_KEY'],
    load: async (options) => (await import('@ai-sdk/deepseek')).createDeepSeek(options),
  },
  compatible: {
    keys: ['PAWL_API_KEY'],
    async load({ apiKey, baseURL = '' }) {
      // The provider's name carries the address, by which prices are looked up.
      const name = `compatible.${new URL(baseURL).host}`;
      return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
        name,
        apiKey,
        baseURL,
        includeUsage: true,
      });
    },
  },
};

async function connect(
  id: string,
  { baseUrl, apiKey: given }: Connection,
): Promise<{ provider: Provider; name: string }> {
  const [, prefix = '', name = ''] = /^([^/]+)\/(.+)$/.exec(id.replace(/^gemini\//, 'google/')) ?? [];
  const entry = Object.hasOwn(PROVIDERS, prefix) ? PROVIDERS[prefix] : undefined;
  if (!entry) {
    const known = Object.keys(PROVIDERS);
    const meant = nearest(prefix, known);
    throw new Refusal(
      `"${id}" does not name a provider and a model.`,
      meant
        ? `Did you mean ${meant}/${name}?`
        : `Write PROVIDER/NAME, where the provider is one of ${known.join(', ')}.`,
    );
  }
  const isCompatible = prefix === 'compatible';
  if (baseUrl === undefined ? isCompatible : !/^https?:\/\//.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new Refusal(
      `${id} needs the address of its server${baseUrl ? `, and "${baseUrl}" is not one` : ''}.`,
      'Give a base URL such as http://localhost:11434/v1.',
    );
  }
  const apiKey = given ?? [...entry.keys, 'PAWL_API_KEY'].map((key) => process.env[key]).find(Boolean);
  if (!apiKey && !isCompatible) throw new Refusal(`There is no key for ${id}.`, `Set ${entry.keys[0]}.`);
  return { provider: await entry.load({ apiKey, baseURL: baseUrl }), name };
}

/** Loads `PROVIDER/NAME`, and only that provider's package. */
export async function loadModel(id: string, connection: Connection = {}): Promise<Model> {
  const { provider, name } = await connect(id, connection);
  return provider.languageModel(name);
}

export async function loadEmbeddingModel(id: string, connection: Connection = {}): Promise<EmbeddingModel> {
  if (/^(anthropic|deepseek)\//.test(id)) {
    throw new Refusal(`The provider of ${id} has no embedding models.`, 'Use openai, google or compatible.');
  }
  const { provider, name } = await connect(id, connection);
  return provider.embeddingModel(name);
}
