import type { IncomingMessage } from "node:http";
import { HttpClient } from "../../http/client.ts";
import type { Peer, Peers } from "../../ports/peers.ts";

/** A connection each, since a replica's address may pass to another pod. */
const client = new HttpClient({ idleMs: 0 });

export interface PeerRequest {
  peers: Peers;
  peer: Peer;
  method: "GET" | "POST";
  path: string;
  body?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

export async function askPeer({ peers, peer, path, ...request }: PeerRequest): Promise<IncomingMessage> {
  if (!peer.url) throw new Error("its pod has no address yet");
  const { token, ...tls } = await peers.credentials();
  const headers = { authorization: `Bearer ${token}`, accept: "application/json, application/x-tar" };
  const response = await client.send({ ...request, url: new URL(path, peer.url), headers, tls });
  return response.setTimeout(request.timeoutMs, () => response.destroy(new Error("it stopped answering")));
}
