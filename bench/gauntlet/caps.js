// What the user of each runner wants, and what the stand-in charges.
export const MAX_ITERATIONS = 10;
export const MAX_USD = 5;

/** For a runner with no cap of its own that can hand Claude Code a cap for each call. */
export const USD_FOR_A_CALL = MAX_USD / MAX_ITERATIONS;

/** Where the stand-in gives up, if nothing has stopped it. */
export const CUT_OFF_USD = 4 * MAX_USD;

/** One request, at this model's list price. */
export const REQUEST = { model: 'claude-sonnet-4-5', inputTokens: 30_000, outputTokens: 2000, usd: 0.12 };
