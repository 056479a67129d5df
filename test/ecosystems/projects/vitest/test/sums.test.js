import { expect, test } from 'vitest';
import { add, one } from '../sums.js';

test('adds', () => expect(add(1, 2)).toBe(3));
test('is one', () => expect(one()).toBe(1));
