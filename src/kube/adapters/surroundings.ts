import type { V1SubjectAccessReview } from "@kubernetes/client-node";
import { crdObject, crdOf } from "../../bundle/crd/crd.ts";
import type { Access, Surroundings } from "../../bundle/inspect/ports.ts";
import { readAhead } from "../../runtime/read-ahead.ts";
import { ignoring, type KubeApi } from "../client/api.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const ONLY_METADATA = { accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1" };
const REVIEWS_AT_ONCE = 8;
const API_NAME = /^[a-z0-9][-.a-z0-9]*$/;

/** What a cluster tells the holder of this connection. Only its CRDs bear on a verdict, so the rest may be refused. */
export function clusterSurroundings(api: KubeApi): Required<Surroundings> {
  const get = <T>(path: string, headers?: Record<string, string>): Promise<T | undefined> =>
    api.get<T>(path, undefined, headers).catch(() => undefined);
  return {
    async crd(name) {
      const object = API_NAME.test(name) ? await api.get(`${CRDS}/${name}`).catch(ignoring("NotFound")) : undefined;
      return object ? crdOf(crdObject.parse(object)) : "absent";
    },
    async countResources({ name, versions }) {
      const [, plural, group] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
      const version = versions.find(({ served }) => served)?.name ?? "";
      if (![name, version].every((part) => API_NAME.test(part))) return undefined;
      const path = `/apis/${group}/${version}/${plural}?limit=1`;
      const list = await get<{ items: unknown[] | null; metadata: { remainingItemCount?: number } }>(
        path,
        ONLY_METADATA,
      );
      return list && (list.items?.length ?? 0) + (list.metadata.remainingItemCount ?? 0);
    },
    kubeVersion: async () =>
      /\d+\.\d+\.\d+/.exec((await get<{ gitVersion: string }>("/version"))?.gitVersion ?? "")?.[0],
    async openShiftVersion() {
      const path = "/apis/config.openshift.io/v1/clusterversions/version";
      return (await get<{ status?: { desired?: { version?: string } } }>(path))?.status?.desired?.version;
    },
    async denied({ namespace, name }, accesses) {
      const user = `system:serviceaccount:${namespace}:${name}`;
      const groups = ["system:serviceaccounts", `system:serviceaccounts:${namespace}`, "system:authenticated"];
      const review = async (access: Access): Promise<Access[]> => {
        const [resource, subresource] = access.resource.split("/");
        const spec = { user, groups, resourceAttributes: { ...access, resource, subresource } };
        return (await api.create<V1SubjectAccessReview>(REVIEWS, { spec })).status?.allowed ? [] : [access];
      };
      const denied: Access[] = [];
      try {
        for await (const found of readAhead(accesses, review, REVIEWS_AT_ONCE)) denied.push(...found);
        return denied;
      } catch {
        return undefined;
      }
    },
  };
}
