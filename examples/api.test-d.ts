// Type tests of the public API. They pass if this file compiles.
import type { LanguageModelV2, LanguageModelV3 } from '@ai-sdk/provider';

import { defineTool, type Model } from 'pawl';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

expectTypeOf<LanguageModelV3>().toExtend<Model>();

expectTypeOf<LanguageModelV2>().not.toExtend<Model>();

defineTool({
  name: 'typed',
  description: '',
  input: z.object({ count: z.string().transform(Number) }),
  run: (input) => expectTypeOf(input).toEqualTypeOf<{ count: number }>(),
});
