import assert from 'node:assert';
import { test } from 'node:test';
import { add, one } from '../sums.js';

test('adds', () => assert.equal(add(1, 2), 3));
test('is one', () => assert.equal(one(), 1));
