import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { DECISIONS, FAULTS, OLM, PUBLISHER, SLIPS } from "./admin.ts";
import { NAMES, PACES, play } from "./play.ts";

const RUNS = Number(process.env.MODEL_RUNS ?? 60);
const SEED = Number(process.env.MODEL_SEED ?? 25);

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Reads "action [Catalog [number [pace]]], …". */
function stepsOf(story) {
  return story.split(", ").map((step) => step.split(" ").map((word) => (/^\d+$/.test(word) ? Number(word) : word)));
}

// Chance seldom finds the longer of these, so each run plays them all.
const STORIES = {
  "the tag goes back to a revision that was once approved":
    "shipWithoutApi, approve, upgrade, ship, upgrade, moveTagBack",
  "an approved revision is rolled back from, and the pin removed":
    "shipWithoutApi, approve one 0 still, rollBack, unpinBoth",
  "a label is mistyped during a hold": "shipWithoutApi, mistypeLabel, undo",
  "spec.olm is dropped during a hold": "shipWithoutApi, dropOlm, undo",
  "a priority is mistyped during a hold":
    "setPriority one 1, ship two 3, ship two 3, shipWithoutApi, mistypePriority, undo",
  "the Catalog is deleted and made again during a hold": "rebuildHead, deleteCatalog, undo",
  "an extension asks for a missing version during a hold": "shipWithoutApi, askForMissingVersion, undo",
  "an extension's selector is mistyped during a hold": "shipWithoutApi, mistypeSelector, undo",
  "OLM drops status.install during a hold": "rebuildHead, dropInstallStatus",
  "the extensions cannot be listed during a hold": "rebuildHead, failLists, restart",
  "a hold's cause goes while the Catalog is suspended": "shipWithoutApi, suspend, narrowRange",
  "two catalogs that would tie are unpinned at once": "pinBoth, install one 4, ship one 4, ship two 4, unpinBoth",
  "a version skips the installed one, which was rolled back past, and lacks its API":
    "shipWithNewApi, upgrade, rollBack, shipInPlaceOfHead, restart, unpinBoth",
  "a first revision lacks the installed package": "deleteCatalog two, dropPackage two, undo",
  "the installed version gets another name and image": "renameHead",
  "a package goes, and returns with another image": "rebuildHead, dropPackage, approve, moveTagBack",
  "the offered next version is rebuilt without an API": "shipWithNewApi, rebuildHeadWithoutApi",
  "the version that OLM is rolling out is withdrawn": "ship, rollOut, withdrawHead",
  "the same, while OLM says nothing of it": "ship, rollOutSilently, withdrawHead",
  "an approved rebuild of the installed version is taken back": "rebuildHead, approve, moveTagBack",
  "the installed version is withdrawn, with an edge back": "leadBackFromHead",
};

const STORIES_BESIDE_CATALOGD = {
  "a ClusterCatalog is guarded after its tag has moved": "shipWithoutApi two, guard two, restartCatalogd",
  "catalogd's own catalog would tie, and cannot be read": "setPriority one 1, failCatalogd, ship one 3, ship one 3",
};

test.each([
  ...Object.entries(STORIES).map(([title, story]) => [title, "twoCatalogs", story]),
  ...Object.entries(STORIES_BESIDE_CATALOGD).map(([title, story]) => [title, "besideCatalogd", story]),
])("nothing is harmed unasked when %s", async (_title, start, story) => {
  expect(await play(start, stepsOf(story))).toEqual([]);
});

test(
  "through random releases, edits, slips and faults it harms no extension unasked, and delivers what is harmless",
  async () => {
    const among = (weight, actions, ...likely) => ({
      weight,
      arbitrary: fc.constantFrom(...likely, ...Object.keys(actions)),
    });
    const action = fc.oneof(
      among(3, OLM),
      among(7, PUBLISHER, "ship", "ship", "moveTagBack"),
      among(5, DECISIONS, "approve", "approve", "approve", "unpinBoth", "resume"),
      among(3, SLIPS, "undo", "undo"),
      among(3, FAULTS, "recover", "recover", "recover", "recover"),
    );
    const step = fc.tuple(action, fc.constantFrom(...NAMES), fc.nat(29), fc.constantFrom(...Object.keys(PACES)));
    const story = fc
      .array(fc.noBias(step), { maxLength: 40, size: "max" })
      .map((steps) => steps.map((words) => words.join(" ")));
    const property = fc.asyncProperty(fc.constantFrom("twoCatalogs", "besideCatalogd"), story, async (start, steps) => {
      expect(await play(start, steps.flatMap(stepsOf))).toEqual([]);
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS });
  },
  60_000 + RUNS * 2000,
);
