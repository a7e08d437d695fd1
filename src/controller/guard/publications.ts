import type { Catalog } from "../../api/catalog.ts";
import { Turns } from "../../runtime/turns.ts";
import type { Ports } from "../reconciler.ts";

/** The API server gives a request up after this long. */
const REQUEST_LIFETIME_MS = 60_000;

/** Lets the publications that reach OLM happen one at a time, so that each is judged against the last one's result. */
export class Publications {
  readonly #ports: Pick<Ports, "catalogs" | "now">;
  readonly #turns = new Turns();
  /** Writes that got no answer, and so may have been made. */
  #unanswered: { catalog: Catalog; at: number }[] = [];

  constructor(ports: Pick<Ports, "catalogs" | "now">) {
    this.#ports = ports;
  }

  inTurn<T>(catalog: Catalog, write: () => Promise<T>): Promise<T> {
    return this.#turns.take(async () => {
      try {
        return await write();
      } catch (error) {
        this.#unanswered.push({ catalog, at: this.#ports.now() });
        throw error;
      }
    });
  }

  /** Whether another Catalog may have published something that is not seen yet. */
  isInDoubt(name: string): boolean {
    const { catalogs } = this.#ports;
    this.#unanswered = this.#unanswered.filter(
      ({ catalog: { metadata }, at }) =>
        this.#ports.now() < at + REQUEST_LIFETIME_MS &&
        catalogs.get(metadata.name)?.metadata.resourceVersion === metadata.resourceVersion,
    );
    return this.#unanswered.some(({ catalog }) => catalog.metadata.name !== name);
  }
}
