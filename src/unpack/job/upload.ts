import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Logger } from "pino";
import { codeOf, Failure, type FailureReport, messageOf, parseReport, reportOf } from "../../api/failure.ts";
import { bodyOf, HttpClient } from "../../http/client.ts";
import { backoffMs, pause } from "../../runtime/backoff.ts";
import { linesOf } from "../../runtime/lines.ts";
import { packTar, type TarEntry } from "../../store/format/tar.ts";
import { SendAhead } from "./send-ahead.ts";
import type { JobInput } from "./task.ts";

const STALL_MS = 60_000;
/** The notes only save work, so they are not waited for long. */
const NOTES_STALL_MS = 5000;
/** What is beyond this is parsed again. */
const MAX_NOTES_CHARACTERS = 48 * 2 ** 20;
/** About a minute in all, which outlasts a restart of the controller. */
const RETRIES = { firstMs: 125, longestMs: 8000, most: 14 };
/** 409 too, since the replica may not have seen the status that names this Job yet. */
const TRANSIENT_STATUSES = new Set([408, 409, 429, 500, 502, 503, 504]);
const CHUNKS_MISSING = 412;

interface Outcome {
  failure?: FailureReport;
  isTransient?: boolean;
  missing?: string[];
}

/** A Job's requests to the controller. They share a connection, and so a replica, and never go through a proxy. */
export class Upload {
  /** The chunks that the server is believed to have. */
  readonly held = new Set<string>();
  readonly ahead = new SendAhead(this.held, (entries) =>
    this.#put(entries).then(
      ({ failure }) => !failure,
      () => false,
    ),
  );
  sentBytes = 0;
  readonly #input: JobInput;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  #client = new HttpClient({ idleMs: STALL_MS });

  constructor(input: JobInput, { log, signal }: { log: Logger; signal: AbortSignal }) {
    this.#input = input;
    this.#log = log;
    this.#signal = signal;
  }

  /** Learns which chunks the server has, and gives the notes of the last Job, by key. */
  async begin(): Promise<Map<string, string>> {
    const notes = new Map<string, string>();
    let characters = 0;
    try {
      const response = await this.#send("GET", undefined, NOTES_STALL_MS);
      if (response.statusCode !== 200) return (response.resume(), notes);
      for await (const line of linesOf(bodyOf(response, NOTES_STALL_MS))) {
        const space = line.indexOf(" ");
        if (space < 0) this.held.add(line);
        else if ((characters += line.length) > MAX_NOTES_CHARACTERS) break;
        else notes.set(line.slice(0, space), line.slice(space + 1));
      }
    } catch (error) {
      this.#log.warn(`everything will be parsed, since the last Job's notes cannot be read: ${messageOf(error)}`);
    }
    return notes;
  }

  /** Gives why the revision was not taken, if it was not. */
  async finish(
    delivery: (held: ReadonlySet<string>) => AsyncIterable<TarEntry> | TarEntry[],
  ): Promise<FailureReport | undefined> {
    await this.ahead.end();
    for (let failures = 1; ; failures++) {
      const { failure, isTransient, missing } = await this.#put(delivery(this.held));
      if (!failure || !(isTransient || missing) || failures > RETRIES.most) return failure;
      for (const id of missing ?? []) this.held.delete(id);
      this.#log.warn(`the upload will be tried again: ${failure.message}`);
      if (!missing) await pause(backoffMs(failures, RETRIES), this.#signal);
    }
  }

  async #put(entries: AsyncIterable<TarEntry> | Iterable<TarEntry>): Promise<Outcome> {
    const failed = (why: string): FailureReport =>
      reportOf(
        new Failure("UploadFailed", `the Job cannot upload to the controller: ${why}`, { retry: "withBackoff" }),
      );
    const body = Readable.from(this.#counted(packTar(entries)), { objectMode: false });
    try {
      const response = await this.#send("PUT", body, STALL_MS);
      const status = response.statusCode ?? 0;
      const answer = await text(bodyOf(response, STALL_MS));
      if (status >= 200 && status < 300) return {};
      // A new connection may reach another replica.
      if (status !== CHUNKS_MISSING) this.#client = new HttpClient({ idleMs: STALL_MS });
      const failure = parseReport(answer) ?? failed(`it answered ${status}`);
      const missing = status === CHUNKS_MISSING ? (JSON.parse(answer) as Outcome).missing : undefined;
      return { failure, missing, isTransient: TRANSIENT_STATUSES.has(status) };
    } catch (error) {
      this.#signal.throwIfAborted();
      // The archive is made as it is sent, and a fault in that is none of the network's.
      if (error === body.errored) throw error;
      return {
        failure: failed(`${codeOf(error) ?? messageOf(error)}; check the Service and any NetworkPolicy`),
        isTransient: true,
      };
    } finally {
      body.destroy();
    }
  }

  async *#counted(parts: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const part of parts) {
      this.sentBytes += part.length;
      yield part;
    }
  }

  async #send(method: string, body: Readable | undefined, timeoutMs: number): Promise<IncomingMessage> {
    const {
      task,
      upload: { url, ...tls },
      paths,
    } = this.#input;
    // The kubelet replaces the token as it ages.
    const token = (await readFile(paths.tokenFile, "utf8")).trim();
    const headers = { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/x-tar" }) };
    const target = new URL(`${url}/uploads/${task.catalog.name}`);
    return this.#client.send({ url: target, method, headers, body, tls, timeoutMs, signal: this.#signal });
  }
}
