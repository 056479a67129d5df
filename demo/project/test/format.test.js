import assert from 'node:assert/strict';
import { test } from 'node:test';
import { format } from '../src/format.js';

test('shows dollars and cents', () => assert.equal(format(1250), '$12.50'));
test('pads a single cent', () => assert.equal(format(1205), '$12.05'));
