import { gunzipSync, gzipSync } from 'node:zlib';
import type { DataConverter, Payload } from '@temporalio/client';

const [PLAIN, PACKED] = ['json/plain', 'json/gzip'];
/** Smaller payloads stay readable in Temporal's own tools. */
const WORTH_PACKING = 16_384;

function recoded(
  payloads: Payload[],
  from: string,
  to: string,
  least: number,
  change: (data: Uint8Array) => Buffer,
): Promise<Payload[]> {
  const recode = (payload: Payload): Payload => {
    const { data, metadata } = payload;
    if (!data || data.length < least || Buffer.from(metadata?.encoding ?? []).toString() !== from) return payload;
    return { data: change(data), metadata: { ...metadata, encoding: Buffer.from(to) } };
  };
  return Promise.resolve(payloads.map(recode));
}

/** Temporal takes 2 MB in one payload, and the ids of a large project's tests can come to more. */
export const dataConverter: DataConverter = {
  payloadCodecs: [
    {
      encode: (payloads) => recoded(payloads, PLAIN, PACKED, WORTH_PACKING, gzipSync),
      decode: (payloads) => recoded(payloads, PACKED, PLAIN, 0, gunzipSync),
    },
  ],
};
