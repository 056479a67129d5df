// What Pawl reads from each test runner.
import { expect, test } from 'vitest';
import { exampleProject, TOOLCHAINS } from './toolchains.js';
import { need } from '../support/needs.js';
import { story } from '../support/project.js';

test.for([
  ['Vitest', 'test/sums.test.js › is one'],
  ['Jest', 'test/sums.test.js › is one'],
  ['pytest', 'tests/test_sums.py › test_is_one'],
  ['Go', 'example/sums › TestIsOne'],
  ['Cargo', 'sums (src/lib.rs) › tests › is_one'],
  ['Maven', 'SumsTest › isOne'],
])('results are read from %s with no configuration', async ([name, id], context) => {
  need(context, name, TOOLCHAINS[name].find());
  const p = exampleProject(name, { stories: [story('A')] });
  const { stdout } = await p.pawl('doctor', '--json');
  const { standings } = JSON.parse(stdout.split('\n').find((line) => line.includes('"type":"baseline"')));
  expect(standings[0][1]).toMatchObject({
    green: false,
    passed: [id],
    failed: [expect.stringMatching(/adds/i)],
    broken: [],
  });
});
