import { waitFor } from "../../support/wait.ts";
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { API_VERSION, CATALOGS_PATH } from "../../../src/api/catalog.ts";
import { describeIssues } from "../../../src/api/fields.ts";
import { source as schema } from "../../../src/api/source.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { hasTools } from "../../support/tools.ts";

const HASH = "a".repeat(64);
const git = (fields) => ({
  type: "git",
  git: { repository: "https://git.example/a", ref: { branch: "main" }, ...fields },
});
const http = (fields) => ({ type: "http", http: { url: "https://files.example/a", ...fields } });
const configMaps = (...maps) => ({ type: "configMaps", configMaps: maps });

const GOOD = [
  git({
    repository: "git@git.example:{team}/catalog.git",
    ref: { tag: "v1.{kube_minor_version}" },
    directory: "{team}",
  }),
  git({ repository: "ssh://git@[::1]:2222/~me/a", ref: { commit: HASH } }),
  git({ repository: "http://gitea.git.svc:3000/My%20Team/a", ref: { branch: "fix/ü+1" }, pollInterval: "1m" }),
  http({ url: "https://files.example?from=a@b&for={team}", sha256: HASH }),
  configMaps(...Array.from({ length: 64 }, (_, i) => ({ name: `map-${i}`, path: `path/${i}` }))),
];

const BAD = [
  [git({ ref: {} }), "must have exactly one of branch, tag, commit and semver"],
  [git({ ref: { branch: "main", tag: "v1" } }), "must have exactly one of branch, tag, commit and semver"],
  [git({ ref: { branch: "--upload-pack=x" } }), "must be the name of a branch or a tag"],
  [git({ ref: { tag: "v*" } }), "must be the name of a branch or a tag"],
  [git({ ref: { commit: "abc1234" } }), "must be a whole commit hash"],
  [git({ ref: { commit: HASH }, pollInterval: "1m" }), "pollInterval cannot be used with a commit"],
  ...[
    "/srv/a",
    "file:///srv/a",
    "ext::sh",
    "-u@git.example:a",
    "ssh://-oX=y/a",
    "git@git.example:-a",
    "git://git.example/a",
  ].map((repository) => [git({ repository }), "must be like https://git.example/team/catalog.git"]),
  [git({ repository: "https://token@git.example/a" }), "must not hold credentials"],
  [git({ repository: "ssh://git:word@git.example/a" }), "must not hold credentials"],
  [git({ repository: "git@{host}:a" }), "must not have a variable in its host"],
  [git({ directory: "a/../.." }), "must not have .. as a part"],
  [http({ url: "https://me:word@files.example/a" }), "must not hold credentials"],
  [http({ url: "https://{region}.files.example/a" }), "must not have a variable in its host"],
  [http({ url: "file:///srv/a" }), "must be an https:// or http:// URL"],
  [http({ sha256: "abc" }), "must be 64 lower-case hexadecimal digits"],
  [http({ sha256: HASH, pollInterval: "1m" }), "pollInterval cannot be used with sha256"],
  [configMaps({ name: "other/map" }), "must be the name of an object in the controller's namespace"],
  [configMaps({ name: "map", path: "../up" }), "must not have .. as a part"],
  [{ type: "git" }, "git is required when type is git"],
  [{ ...git(), http: http().http }, "http must not be set unless type is http"],
];

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("the API server and the schema", () => {
  let api;

  beforeAll(async () => {
    api = await startApiServer();
    await api.kubectl(["apply", "--server-side", "-f", "crds/catalogs.yaml"]);
    // kubectl wait fails on a CRD that has no conditions yet.
    await waitFor(() => api.kubectl(["get", "catalogs", "--output=json"]));
    await api.kubectl(["create", "namespace", "catalog-system"]);
  });
  afterAll(() => api?.stop());

  function create(source) {
    const catalog = { apiVersion: API_VERSION, kind: "Catalog", metadata: { name: "trial" }, spec: { source } };
    return api.request("POST", `${CATALOGS_PATH}?dryRun=All`, catalog);
  }

  it.each(GOOD)("both accept a $type source (%#)", async (source) => {
    expect((await create(source)).body.spec?.source).toEqual(source);
    expect(schema.parse(source)).toEqual(source);
  });

  it.each(BAD)("both refuse %j in a sentence", async (source, sentence) => {
    expect((await create(source)).body.message).toContain(sentence);
    expect(describeIssues(schema.safeParse(source).error)).toContain(sentence);
  });

  it.each([{ type: "local", local: { path: "/srv" } }, configMaps()])("both refuse %j", async (source) => {
    expect((await create(source)).status).toBe(422);
    expect(schema.safeParse(source).success).toBe(false);
  });

  it("accept every manifest in examples/, and there is one for each type", async () => {
    const files = readdirSync("examples").filter((name) => name.endsWith(".yaml"));
    await api.kubectl(["apply", "--validate=strict", ...files.flatMap((name) => ["-f", `examples/${name}`])]);
    const { items } = (await api.request("GET", CATALOGS_PATH)).body;
    expect(new Set(items.map(({ spec }) => schema.parse(spec.source).type))).toEqual(
      new Set(schema.shape.type.options),
    );
  });
});
