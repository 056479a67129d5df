import { Context } from '@temporalio/activity';
import { messageOf } from '../../core/errors.ts';
import { mask } from '../../system/secrets.ts';
import { extendArchive } from '../journal-source.ts';
import type { Activities, Link } from '../protocol.ts';
import { runJob } from './job.ts';
import type { Post } from './post.ts';
import type { Posts } from './posts.ts';

const HEARTBEAT = 1000;

export function activitiesFor(posts: Posts): Activities {
  const { identity, say } = posts.station;

  /** `beat.details` says what goes with each heartbeat. */
  async function activity<T>(link: Link, work: (post: Post, beat: { details(): unknown }) => Promise<T>): Promise<T> {
    const context = Context.current();
    const beat = { details: (): unknown => null };
    const timer = setInterval(() => context.heartbeat(beat.details()), HEARTBEAT);
    try {
      return await posts.at(link, (post) => work(post, beat));
    } catch (error) {
      context.cancellationSignal.throwIfAborted();
      say(`${link.run}: ${messageOf(error)}`);
      // oxlint-disable-next-line preserve-caught-error -- a cause would go into the history unmasked
      throw new Error(mask(`on the worker ${identity}, ${messageOf(error)}`));
    } finally {
      clearInterval(timer);
    }
  }

  return {
    runJob: (job) => activity(job.link, (post, beat) => runJob(post, job, Context.current().cancellationSignal, beat)),
    archive: (link) =>
      activity(link, (post) => extendArchive(post.remote, () => post.catchUp().then(() => [...post.slips]))),
  };
}
