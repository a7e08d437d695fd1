const ignore = (): void => {};

/** Runs work one piece at a time, in the order of the calls. One that fails does not hold up the next. */
export class Turns {
  #last = Promise.resolve();

  take<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    // Unlike `result`, this keeps no value from being collected.
    this.#last = result.then(ignore, ignore);
    return result;
  }
}
