// What holds a client up. It concerns that client alone, so it is shown and not journalled.
import { Refusal } from '../../core/errors.ts';
import { causeOf } from '../temporal.ts';

/** Is told all the troubles there are, again and again, and says each when it begins. */
export function sayingOnce(say: (message: string) => void): (troubles: string[]) => void {
  let known = new Set<string>();
  return (troubles) => {
    for (const message of troubles) if (!known.has(message)) say(message);
    known = new Set(troubles);
  };
}

export function outOfReach(error: unknown): string {
  return error instanceof Refusal
    ? error.message
    : `The run cannot be read without the server, a judge and the remote: ${causeOf(error)}`;
}
