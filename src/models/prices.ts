import { calcPrice } from '@pydantic/genai-prices';
import type { Usage } from '../core/agent-events.ts';

export type Tokens = Omit<Usage, 'costUsd' | 'notional'>;

/** What one request costs, and the model's context window. Either is null if the price table does not know it. */
export function priceOf(
  source: { vendor: string } | { host: string },
  model: string,
  tokens: Tokens,
): { usd: number | null; window: number | null } {
  const usage = {
    input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
    cache_read_tokens: tokens.cacheReadTokens,
    cache_write_tokens: tokens.cacheWriteTokens,
    output_tokens: tokens.outputTokens,
  };
  // A server's address says whose prices apply. An open model's name says nothing: it may be running next door.
  const price =
    'host' in source
      ? calcPrice(usage, model, { providerApiUrl: `https://${source.host}` })
      : (calcPrice(usage, model, { providerId: source.vendor }) ?? calcPrice(usage, model));
  return { usd: price?.total_price ?? null, window: price?.model.context_window ?? null };
}
