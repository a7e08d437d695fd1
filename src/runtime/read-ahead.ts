/** Maps items in order, with several under way at once. */
export async function* readAhead<Item, Result>(
  items: Iterable<Item>,
  load: (item: Item) => Promise<Result>,
  atOnce: number,
): AsyncGenerator<Result> {
  const underWay: Promise<Result>[] = [];
  for (const item of items) {
    const result = load(item);
    // Its error is raised when its turn comes.
    result.catch(() => {});
    if (underWay.push(result) === atOnce) yield* underWay.splice(0, 1);
  }
  yield* underWay;
}
