import { messageOf } from '../core/errors.ts';
import { nearest } from '../core/spelling.ts';
import type { ToolCall, ToolMessage } from '../models/model.ts';
import { replyRoom } from './ask.ts';
import type { Stop } from './options.ts';
import { untilAborted, type Session } from './session.ts';
import { validated, type ToolContext } from './tool.ts';

const CHANGED_FILES_KEPT = 200;

/** A call that has been looked at and decided on. Running it throws if it was refused. */
type Ready = { call: ToolCall; readOnly: boolean; run: () => unknown };

function toolContext(session: Session): ToolContext {
  const { ledger, signal } = session;
  const changed = (path: string): void => {
    session.edited = true;
    ledger.changed = [...ledger.changed.filter((other) => other !== path), path].slice(-CHANGED_FILES_KEPT);
  };
  return { signal, changed, seen: ledger.seen };
}

/** Runs calls in order, and neighbours that only read side by side. It stops before a call that waits for approval. */
export async function act(session: Session, calls: ToolCall[]): Promise<Stop | null> {
  let batch: Ready[] = [];
  const flush = async (): Promise<void> => {
    const results = await Promise.all(batch.map((ready) => perform(session, ready)));
    batch = [];
    // In this order, a run that is saved on the event does not repeat the call.
    session.history.push(...results);
    for (const result of results) session.emit({ type: 'tool-result', result });
  };
  for (const call of calls) {
    const readOnly = session.tools.get(call.name)?.tool.readOnly === true;
    if (!readOnly || batch.some((ready) => !ready.readOnly)) await flush();
    const run = await decide(session, call);
    if (!run) {
      await flush();
      return { reason: 'approval', detail: `a call of ${call.name} waits for approval` };
    }
    batch.push({ call, readOnly, run });
  }
  await flush();
  return null;
}

/** Null if the call needs an approval that nobody is there to give. */
async function decide(session: Session, call: ToolCall): Promise<Ready['run'] | null> {
  const refuse = (why: unknown) => (): never => {
    throw new Error(messageOf(why));
  };
  const known = session.tools.get(call.name);
  if (!known) {
    const names = [...session.tools.keys()];
    const meant = nearest(call.name, names);
    return refuse(
      `There is no tool named ${call.name}. ${meant ? `Did you mean ${meant}?` : `The tools are: ${names.join(', ')}.`}`,
    );
  }
  if (call.fault !== undefined) return refuse(call.fault);
  let input: unknown;
  try {
    input = await validated(known.tool, known.spec, call.input);
  } catch (error) {
    return refuse(error);
  }

  const permission = session.options.permit?.(call, known.tool) ?? 'allow';
  if (permission === 'deny') {
    return refuse("This call is not allowed by the user's policy. Find another way, or say what you need.");
  }
  const approved = permission === 'allow' || (await approvalOf(session, call));
  if (approved === null) return null;
  return approved ? () => known.tool.run(input as never, toolContext(session)) : refuse('The user declined this call.');
}

async function approvalOf(session: Session, call: ToolCall): Promise<boolean | null> {
  const { approve, approvals = {} } = session.options;
  if (Object.hasOwn(approvals, call.id)) {
    // An answer is for one call, though a server may use its id again.
    const { [call.id]: answer, ...rest } = approvals;
    session.options.approvals = rest;
    return answer === true;
  }
  session.emit({ type: 'approval', call });
  return approve ? session.paused(() => untilAborted(approve(call, session.signal), session.signal)) : null;
}

/** Whatever happens, the call gets a result. */
async function perform(session: Session, { call, run }: Ready): Promise<ToolMessage> {
  session.emit({ type: 'tool-call', call });
  let result: ToolMessage = { role: 'tool', id: call.id, name: call.name, ok: true, output: '' };
  try {
    if (session.signal.aborted) throw new Error('Interrupted before it began.');
    const value = await untilAborted(run(), session.signal);
    result.output = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  } catch (error) {
    result = { ...result, ok: false, output: messageOf(error) };
  }
  const room = session.window - replyRoom(session);
  for (const policy of session.policies) result = policy.onResult?.(result, room) ?? result;
  return result;
}
