import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCycle } from './task-graph.ts';

const graphs = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 2 }), { minLength: 8, maxLength: 8 });
const tasksOf = (needs) => needs.map((ids, id) => ({ id: `${id}`, dependsOn: ids.map(String) }));

test('a cycle is found exactly when a task can reach itself, and is a real one', () => {
  const reachesItself = (needs, start) => {
    const seen = new Set(needs[start]);
    for (const id of seen) for (const next of needs[id]) seen.add(next);
    return seen.has(start);
  };
  const property = fc.property(graphs, (needs) => {
    const cycle = findCycle(tasksOf(needs)) ?? [];
    expect(cycle.length > 0).toBe(needs.some((_, id) => reachesItself(needs, id)));
    expect(cycle.at(-1)).toBe(cycle[0]);
    cycle.slice(1).forEach((id, index) => expect(needs[cycle[index]]).toContain(Number(id)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a long chain does not overflow the stack', () => {
  expect(findCycle(tasksOf(Array.from({ length: 20_000 }, (_, id) => (id ? [id - 1] : []))))).toBeNull();
});
