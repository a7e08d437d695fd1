import { describe, expect, test } from "vitest";
import { nextWrite } from "../../../src/olm/decide.ts";
import { mirrorStateOf } from "../../../src/olm/mirror.ts";
import { catalogdStatus, clusterCatalog, FINALIZER, NAME_LABEL, OWNER } from "../../support/olm.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const REF = "registry.example/team/catalog:v1";
const RESOLVED = `registry.example/team/catalog@sha256:${"b".repeat(64)}`;
const REVISION = {
  digest: DIGEST,
  url: `https://service.example/catalogs/hub/revisions/${DIGEST}`,
  image: `catalog-unpacker.olmv1-system.svc/catalogs/hub@sha256:${"c".repeat(64)}`,
  publishedAt: "2025-06-07T08:09:10.111Z",
  resolvedSource: { type: "image", image: { ref: RESOLVED } },
};

function statusOf({ ready = "Serving", serving = true, stalled = false, ...rest } = {}) {
  const conditions = [
    { type: "Ready", status: ready === "Serving" ? "True" : "False", reason: ready, message: `because ${ready}` },
    { type: "Serving", status: serving ? "True" : "False" },
    ...(stalled ? [{ type: "Stalled", status: "True" }] : []),
  ];
  return { observedGeneration: 1, phase: "Unpacked", revision: REVISION, conditions, ...rest };
}

const world = (objects) => ({ handover: { catalogdRuns: false }, defaultReadAccess: "Open", now: 0, ...objects });

function written({ image = { ref: REF }, name = "hub", status, ...metadata } = {}) {
  const labels = { [NAME_LABEL]: name };
  return {
    ...clusterCatalog(name, image, { metadata: { uid: "theirs", generation: 1, labels, ...metadata } }),
    status,
  };
}

/** The object that a create makes. */
const made = ({ metadata, spec }, status) => ({ metadata: { uid: "made", generation: 1, ...metadata }, spec, status });

/** A ClusterCatalog with the Catalog that the adapter made for it, which has come to this status. */
function adopted(status, options) {
  const theirs = written(options);
  return world({ clusterCatalog: theirs, catalog: made(nextWrite(world({ clusterCatalog: theirs })), status) });
}

const reasonsOf = (write) => Object.fromEntries(write.status.conditions.map(({ type, reason }) => [type, reason]));

describe("a ClusterCatalog that someone else wrote", () => {
  const unreadable = { ready: "UnreadableCatalog", phase: "Failing", stalled: true };

  test.each([
    ["a failure that only a change fixes", unreadable, { ref: REF }, "Blocked"],
    [
      "the same failure, when a poll may bring the change",
      unreadable,
      { ref: REF, pollIntervalMinutes: 1 },
      "Retrying",
    ],
    ["a pull under way", { ready: "Unpacking", phase: "Unpacking" }, { ref: REF }, undefined],
    ["a status of an earlier generation", { observedGeneration: 0 }, { ref: REF }, undefined],
  ])("reports %s", (_, status, image, Progressing) => {
    expect(reasonsOf(nextWrite(adopted(statusOf(status), { image })))).toEqual({ Progressing, Serving: "Available" });
  });

  test("says nothing new while the image of a filtered revision is being measured", () => {
    const { status } = nextWrite(adopted(statusOf()));
    const revision = { ...REVISION, url: "https://next", filter: { include: ["a"] }, image: undefined };
    const clusterCatalog = written({ status, generation: 2 });
    expect(nextWrite({ ...adopted(statusOf({ revision })), clusterCatalog })).toBeUndefined();
  });

  test("keeps catalogd's URL while no copy of the revision is at hand", () => {
    const status = catalogdStatus("hub", RESOLVED);
    const write = nextWrite(adopted(statusOf({ ready: "Restoring", serving: false }), { status }));
    expect(reasonsOf(write)).toEqual({ Progressing: "Retrying", Serving: "Available" });
    expect(write.status.urls).toEqual(status.urls);
  });

  test("stops pointing at a revision that is lost for good", () => {
    const { status } = nextWrite(adopted(statusOf()));
    const write = nextWrite(
      adopted(statusOf({ ready: "ContentLost", serving: false, revision: undefined }), { status }),
    );
    expect(reasonsOf(write).Serving).toBe("Unavailable");
    expect(write.status.urls).toBeUndefined();
  });

  test("keeps its status while the Service leads elsewhere, but loses the finalizer of a catalogd that is gone", () => {
    const handover = { catalogdRuns: false, foreignService: "catalogd-service" };
    expect(nextWrite({ ...adopted(statusOf()), handover })).toBeUndefined();
    const theirs = written({ finalizers: [FINALIZER, "example.com/other"] });
    expect(nextWrite(world({ clusterCatalog: theirs, handover })).finalizers).toEqual(["example.com/other"]);
  });

  test("is served with any poll interval, and with a name too long for a label", () => {
    const theirs = written({ name: "n".repeat(64), labels: {}, image: { ref: REF, pollIntervalMinutes: 2 ** 31 } });
    expect(nextWrite(world({ clusterCatalog: theirs })).spec.source.image.pollInterval).toBe("999999m");
  });

  test("does not inherit the Catalog of an earlier one of its name", () => {
    const observed = { ...adopted(statusOf()), clusterCatalog: written({ uid: "newer" }) };
    expect(nextWrite(observed).kind).toBe("deleteCatalog");
  });

  test("is never pulled when it is a mirror that lost its owner", () => {
    const orphan = written({ image: { ref: `catalog-unpacker.invalid/hub@${DIGEST}` } });
    const write = nextWrite(world({ clusterCatalog: orphan }));
    expect(reasonsOf(write)).toEqual({ Progressing: "Blocked" });
    expect(nextWrite(world({ clusterCatalog: { ...orphan, status: write.status } }))).toBeUndefined();
  });
});

describe("a mirror", () => {
  const catalogWith = (status, uid = "ours") => ({
    metadata: { name: "hub", uid, generation: 1 },
    spec: { source: { type: "git", git: {} }, olm: { priority: 0 }, publish: {} },
    status: statusOf({ offering: { digest: DIGEST }, ...status }),
  });
  const created = made(nextWrite(world({ catalog: catalogWith() })));
  const mirror = { ...created, status: nextWrite(world({ catalog: catalogWith(), clusterCatalog: created })).status };
  const restoring = catalogWith({ ready: "Restoring", serving: false });

  test("counts as offered only once its status is written, and then needs no write", () => {
    const catalog = catalogWith();
    expect(mirrorStateOf(catalog, world({ catalog, clusterCatalog: created })).reason).toBe("Pending");
    expect(mirrorStateOf(catalog, world({ catalog, clusterCatalog: mirror })).reason).toBe("Offered");
    expect(nextWrite(world({ catalog, clusterCatalog: mirror }))).toBeUndefined();
  });

  test.each([
    ["has not been judged", undefined],
    ["is held", { digest: DIGEST, message: "it harms" }],
    ["was judged as another", { digest: "sha256:earlier" }],
  ])("is not created for a revision that %s", (_, offering) => {
    expect(nextWrite(world({ catalog: catalogWith({ offering }) }))).toBeUndefined();
  });

  describe("in place of a ClusterCatalog that is put under guard", () => {
    const guarding = ({ offering, labels, ...spec }) => {
      const theirs = written({
        image: { ref: REF, pollIntervalMinutes: 5 },
        labels: { tier: "gold" },
        annotations: { [OWNER]: "Catalog" },
        status: catalogdStatus("hub", RESOLVED),
      });
      const catalog = catalogWith({ offering });
      catalog.metadata.labels = labels;
      return world({ catalog, clusterCatalog: { ...theirs, spec: { ...theirs.spec, ...spec } }, handover: undefined });
    };
    const offering = { digest: DIGEST, replaces: RESOLVED };

    test("keeps its labels", () => {
      const { spec, metadata } = nextWrite(guarding({ offering }));
      expect([spec.source.image, metadata.labels.tier]).toEqual([{ ref: REVISION.image }, "gold"]);
    });

    test.each([
      ["its revision is held", { offering: { ...offering, message: "it harms" } }, "Pending"],
      ["it was judged against another image", { offering: { ...offering, replaces: REF } }, "Pending"],
      ["the priority differs", { offering, priority: 5 }, "SettingsDiffer"],
      ["a label differs", { offering, labels: { tier: "lead" } }, "SettingsDiffer"],
    ])("only fixes the ref to what catalogd serves while %s", (_, given, reason) => {
      const observed = guarding(given);
      const { spec, metadata } = nextWrite(observed);
      expect([spec, metadata]).toEqual([
        { priority: given.priority, source: { type: "Image", image: { ref: RESOLVED } } },
        {},
      ]);
      expect(nextWrite({ ...observed, clusterCatalog: { ...observed.clusterCatalog, spec } })).toBeUndefined();
      expect(mirrorStateOf(observed.catalog, observed).reason).toBe(reason);
    });
  });

  test("outlasts a restore, but is not created during one", () => {
    const write = nextWrite(world({ catalog: restoring, clusterCatalog: mirror }));
    expect(reasonsOf(write)).toEqual({ Progressing: "Retrying", Serving: "Available" });
    expect(nextWrite(world({ catalog: restoring }))).toBeUndefined();
  });

  test("goes when a newer Catalog has the name, and not when its content is lost", () => {
    expect(nextWrite(world({ catalog: catalogWith({}, "newer"), clusterCatalog: mirror })).kind).toBe("deleteMirror");
    const lost = catalogWith({ ready: "ContentLost", serving: false, revision: undefined });
    expect(nextWrite(world({ catalog: lost, clusterCatalog: mirror }))).toBeUndefined();
  });

  test("of version 0.1 moves in place to a ref that can be pulled", () => {
    const spec = {
      ...mirror.spec,
      source: { type: "Image", image: { ref: `catalog-unpacker.invalid/hub@${DIGEST}` } },
    };
    const write = nextWrite(world({ catalog: catalogWith(), clusterCatalog: { ...mirror, spec } }));
    expect([write.kind, write.spec.source.image.ref]).toEqual(["updateMirror", REVISION.image]);
  });
});
