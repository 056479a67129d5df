import type { Agent } from './agent.ts';

/** Any agent that speaks the Agent Client Protocol. The protocol's SDK is loaded only when it is used. */
export function acpAgent(command: string): Agent {
  return { command, localFiles: [], run: async (job) => (await import('./acp-run.ts')).runAcp(job, command) };
}
