import { API_VERSION, CATALOGS_PATH, type Catalog } from "../../api/catalog.ts";
import { messageOf } from "../../api/failure.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import { ignoring } from "../client/api.ts";
import { type Cluster, NAME } from "../client/cluster.ts";

const MAX_EVENT_LENGTH = 1024;

interface ManagedFields {
  manager?: string;
  time?: string;
  fieldsV1?: { "f:spec"?: { "f:publish"?: object } };
}

function withManagers(catalog: Catalog & { metadata: { managedFields?: ManagedFields[] } }): Catalog {
  const timeOf = ({ time }: ManagedFields): number => (time ? Date.parse(time) : 0);
  const latestFirst = (catalog.metadata.managedFields ?? []).toSorted((a, b) => timeOf(b) - timeOf(a));
  const managerOf = (field: string): string | undefined =>
    latestFirst.find(({ fieldsV1 }) => `f:${field}` in (fieldsV1?.["f:spec"]?.["f:publish"] ?? {}))?.manager;
  return {
    ...catalog,
    managers: { approvedDigest: managerOf("approvedDigest"), pinnedDigest: managerOf("pinnedDigest") },
  };
}

export function clusterCatalogs(cluster: Cluster, synced: () => boolean): Catalogs {
  const { api, log } = cluster;
  const watch = cluster.watch<Catalog>(CATALOGS_PATH, undefined, { trim: withManagers });
  return {
    synced,
    get: (name) => watch.get(name),
    list: () => watch.list(),
    onChange: (listener) => watch.onChange(({ metadata }) => listener(metadata.name)),

    async writeStatus(catalog, status) {
      const path = `${CATALOGS_PATH}/${catalog.metadata.name}/status`;
      const object = { ...catalog, apiVersion: API_VERSION, kind: "Catalog", status, managers: undefined };
      const written = await api.replace<Catalog>(path, object).catch(ignoring("NotFound", "Conflict"));
      if (written) watch.put(written);
      return written;
    },

    emit({ metadata: { name, uid } }, { type, reason, message }) {
      const now = new Date().toISOString();
      const event = {
        metadata: { generateName: `${name.slice(0, 50).replace(/[.-]+$/, "")}-` },
        involvedObject: { apiVersion: API_VERSION, kind: "Catalog", name, uid },
        source: { component: NAME },
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
        type,
        reason,
        message: message.slice(0, MAX_EVENT_LENGTH),
      };
      api.create("/api/v1/namespaces/default/events", event).catch((error: unknown) => {
        log.warn({ catalog: name }, `cannot record an Event: ${messageOf(error)}`);
      });
    },
  };
}
