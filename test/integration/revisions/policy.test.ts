import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { canonicalLines } from "../../support/catalogs.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { brokenPackage, recordsOf, revisionOf, startDownload } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const V1 = recordsOf({ a: ["1.0.0"], b: ["1.0.0"] });
const V2 = recordsOf({ a: ["1.0.0", "1.1.0"], b: ["1.0.0"] });
const V3 = recordsOf({ a: ["1.0.0", "1.1.0", "1.2.0"], b: ["1.0.0"] });
const BROKEN = [...V1, ...brokenPackage("c")];

describe.skipIf(!hasTools(...API_SERVER_TOOLS)).concurrent("publishing", () => {
  let api;
  let controller;
  let catalogs;

  beforeAll(async () => {
    api = await startApiServer();
    await installManifests(api);
    controller = await startController(api);
    catalogs = catalogsOn(api);
  });

  afterAll(async () => {
    await controller?.stop();
    await api?.stop();
  });

  /** A Catalog of these records. Each step waits for the controller, and gives the status with its conditions by type. */
  async function start({ onTestFinished }, records, spec = {}, http = {}) {
    const name = `c-${randomUUID().slice(0, 8)}`;
    const download = await startDownload(onTestFinished);
    const until = async (check = () => true) => {
      const status = await catalogs.until(name, check);
      return { ...status, ...Object.fromEntries(status.conditions.map((each) => [each.type, each])) };
    };
    const unpacked = (refresh) =>
      until((status, { Unpacked }) => status.lastHandledRefresh === refresh && Unpacked.status === "True");
    download.offer(records);
    await catalogs.create(name, { source: download.source(http), ...spec });
    onTestFinished(() => catalogs.remove(name));
    return {
      name,
      download,
      until,
      first: await unpacked(),
      served: async () => (await controller.read(`/catalogs/${name}/api/v1/all`)).text(),
      set: async (change, check) => (await catalogs.patch(name, { spec: change }), until(check)),
      update: async (next) => {
        const refresh = randomUUID();
        download.offer(next);
        await catalogs.patch(name, { metadata: { annotations: { "catalogd.operatorframework.io/refresh": refresh } } });
        return unpacked(refresh);
      },
    };
  }

  /** The test may see a status a moment before the server does. */
  const read = (revision, route = "all") =>
    waitFor(async () => {
      const response = await controller.read(`${revision.url}/api/v1/${route}`);
      return response.status !== 503 && response;
    });
  const digests = (revisions = []) => revisions.map(({ digest }) => digest);

  test("Manual holds the first revision, readable at its own URL, and an approval covers that one only", async (context) => {
    const { name, first, set, update, served } = await start(context, V1, { publish: { policy: "Manual" } });
    expect(first).toMatchObject({
      Ready: { status: "False", reason: "AwaitingApproval" },
      Serving: { status: "False" },
    });
    expect(await (await read(first.proposed)).text()).toBe(canonicalLines(V1));
    expect((await controller.read(`/catalogs/${name}/api/v1/all`)).status).toBe(503);

    await set({ publish: { approvedDigest: revisionOf(V1) } }, (_, { Ready }) => Ready.status === "True");
    expect(await update(V2)).toMatchObject({
      proposed: {
        digest: revisionOf(V2),
        reason: "AwaitingApproval",
        changes: expect.stringContaining("1 head moved"),
      },
      Ready: { status: "True" },
    });
    expect(await served()).toBe(canonicalLines(V1));
  });

  test("Guarded publishes an addition, tells it in an Event, and holds a removal or a stranded version", async (context) => {
    const { name, update, served } = await start(context, V1, { publish: { policy: "Guarded" } });
    const { revision } = await update(V2);
    expect(revision).toMatchObject({ digest: revisionOf(V2), changes: expect.stringContaining("bundles: 1 added") });
    await waitFor(async () => {
      const { body } = await api.request("GET", `/api/v1/events?fieldSelector=involvedObject.name=${name}`);
      return body.items.some(({ reason, message }) => reason === "Published" && message.includes(revision.changes));
    });

    const removal = await update(recordsOf({ a: ["1.0.0", "1.1.0"] }));
    expect(removal.proposed.message).toContain("removes 1 package (b)");
    const stranding = await update(recordsOf({ a: ["2.0.0"], b: ["1.0.0"] }));
    expect(stranding.proposed.message).toContain("strands 2 versions (a.v1.0.0, a.v1.1.0)");
    expect(await served()).toBe(canonicalLines(V2));
    expect((await update(V2)).proposed).toBeUndefined();
  });

  test("a revision with findings can be neither approved nor pinned, and validation changes with no new Job", async (context) => {
    const { set, update, served } = await start(context, V1);
    const { proposed, attempt } = await update(BROKEN);
    expect(proposed).toMatchObject({ reason: "InvalidCatalog", findings: 1 });
    for (const field of ["approvedDigest", "pinnedDigest"]) {
      expect((await set({ publish: { [field]: proposed.digest } })).Ready).toMatchObject({
        status: "False",
        reason: "InvalidCatalog",
        message: expect.stringContaining("can be neither approved nor pinned"),
      });
      expect(await served()).toBe(canonicalLines(V1));
      await set({ publish: { [field]: null } });
    }

    const lenient = await set({ validation: "Lenient" });
    expect(lenient).toMatchObject({ attempt, revision: { digest: proposed.digest }, Ready: { status: "True" } });
    const strict = await set({ validation: "Strict" });
    expect(strict).toMatchObject({ attempt, Serving: { status: "True" }, Ready: { reason: "InvalidCatalog" } });
  });

  test("a pin works with the source down, polling shows what is newer, and unpinning publishes it", async (context) => {
    const { download, set, update, until, served } = await start(context, V1, {}, { pollInterval: "1s" });
    await update(V2);
    download.offer();
    await until((_, { Unpacked }) => Unpacked.reason === "UnpackFailed");
    const pinned = await set({ publish: { pinnedDigest: revisionOf(V1) } });
    expect(pinned).toMatchObject({ Ready: { status: "True", reason: "Pinned" }, proposed: { digest: revisionOf(V2) } });

    download.offer(V3);
    expect((await until(({ proposed }) => proposed.digest === revisionOf(V3))).proposed.reason).toBe("Pinned");
    expect(await served()).toBe(canonicalLines(V1));
    expect((await set({ publish: { pinnedDigest: null } })).revision.digest).toBe(revisionOf(V3));
  });

  test("an unknown pin is an error that changes nothing served, until that revision is fetched", async (context) => {
    const { set, update, served } = await start(context, V1);
    expect(await set({ publish: { pinnedDigest: revisionOf(V2) } })).toMatchObject({
      Ready: { status: "False", reason: "RevisionNotFound", message: expect.stringContaining(revisionOf(V2)) },
      Stalled: { status: "True" },
    });
    expect(await served()).toBe(canonicalLines(V1));
    expect(await update(V2)).toMatchObject({ revision: { digest: revisionOf(V2) }, Ready: { reason: "Pinned" } });
  });

  test.for(["approvedDigest", "pinnedDigest"])(
    "a Catalog created with its %s comes up by itself",
    async (field, context) => {
      const { first } = await start(context, V1, { publish: { policy: "Manual", [field]: revisionOf(V1) } });
      expect(first).toMatchObject({ revision: { digest: revisionOf(V1) }, Ready: { status: "True" } });
    },
  );

  test("history keeps historyLimit revisions, and never loses the pinned or the proposed one", async (context) => {
    const { first, set, update } = await start(context, V1, { publish: { historyLimit: 1 } });
    await update(V2);
    expect(digests((await update(V3)).history)).toEqual([revisionOf(V2)]);
    await waitFor(async () => (await read(first.revision)).status === 410);

    const { revision, proposed, history } = await set({ publish: { historyLimit: 0, pinnedDigest: revisionOf(V2) } });
    expect(history).toBeUndefined();
    expect(await (await read(revision)).text()).toBe(canonicalLines(V2));
    expect(await (await read(proposed)).text()).toBe(canonicalLines(V3));
  });

  test("excluding a broken package is a way out, and the filter's warnings block nothing", async (context) => {
    const records = structuredClone(BROKEN);
    const needsC = { type: "olm.package.required", value: { packageName: "c", versionRange: ">=1.0.0" } };
    records.find(({ name }) => name === "a.v1.0.0").properties.push(needsC);
    const { first, set } = await start(context, records);
    expect(first.Ready.reason).toBe("InvalidCatalog");

    const packages = { include: ["[a-c]", "nothing-*"], exclude: ["c"] };
    const { revision, Ready } = await set({ packages }, (_, conditions) => conditions.Ready.status === "True");
    expect(revision).toMatchObject({ packages: 2, findings: 0, digest: revisionOf(records.slice(0, V1.length)) });
    expect(Ready.message).toMatch(/"nothing-\*", which matches no package.*"a" requires the package "c"/);
    const { findings } = await (await read(revision, "findings")).json();
    expect(findings.map(({ severity }) => severity)).toEqual(["warning", "warning"]);
  });
});
