import pino from "pino";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KubeApi } from "../../../src/kube/client/api.ts";
import { Cluster } from "../../../src/kube/client/cluster.ts";
import { Lease } from "../../../src/kube/client/lease.ts";
import { NamedObjects } from "../../../src/kube/client/named-objects.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const LEASE = "/apis/coordination.k8s.io/v1/namespaces/default/leases/catalog-unpacker";

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("on an API server", () => {
  let api;
  beforeAll(async () => {
    api = await startApiServer();
  });
  afterAll(() => api?.stop());

  function connect() {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const options = {
      api: new KubeApi({ kubeconfig: api.kubeconfig }),
      namespace: "default",
      log: pino({ enabled: false }),
    };
    return { stop, cluster: new Cluster({ ...options, signal: stop.signal }) };
  }

  test("one replica leads at a time: after a release, until another takes the lease, and once that has expired", async () => {
    const events = [];
    const campaign = (name) => {
      const { stop, cluster } = connect();
      const lead = (term) => (
        events.push(`${name} leads`), term.addEventListener("abort", () => events.push(`${name} stops`))
      );
      return { stop, ended: new Lease(cluster, name).campaign(lead, stop.signal) };
    };
    const first = campaign("a");
    await waitFor(() => events.length === 1);
    campaign("b");
    first.stop.abort();
    await waitFor(() => events.length === 3);
    await api.request("PATCH", LEASE, { spec: { holderIdentity: "dead", leaseDurationSeconds: 1 } });
    await waitFor(() => events.length === 5);
    expect(events).toEqual(["a leads", "a stops", "b leads", "b stops", "b leads"]);
  });

  test("of a namespace's Secrets, only those that are asked for are downloaded", async () => {
    const path = "/api/v1/namespaces/default/secrets";
    for (const name of ["named", "other"])
      await api.request("POST", path, { metadata: { name }, stringData: { key: name } });
    const { cluster } = connect();
    const answers = [];
    const get = cluster.api.get.bind(cluster.api);
    cluster.api.get = async (...args) => get(...args).then((answer) => (answers.push(JSON.stringify(answer)), answer));
    const secrets = new NamedObjects(cluster, "secrets");
    await cluster.listed();
    expect((await secrets.get("named")).data).toEqual({ key: btoa("named") });
    expect(answers.join()).not.toContain(btoa("other"));
  });
});
