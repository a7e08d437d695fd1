import type { V1SubjectAccessReview, V1TokenReview, V1UserInfo } from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import { GROUP, TOKEN_AUDIENCE } from "../../api/catalog.ts";
import type { Access, Permission } from "../../ports/access.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { KubeApi } from "../client/api.ts";

const PERMISSIONS_KEPT = 4096;
const PERMISSION_TTL_MS = 10_000;

/** Who holds a token. Undefined when it is invalid or for another audience. */
export async function reviewToken(api: KubeApi, token: string): Promise<V1UserInfo | undefined> {
  const { status } = await api.create<V1TokenReview>("/apis/authentication.k8s.io/v1/tokenreviews", {
    spec: { token, audiences: [TOKEN_AUDIENCE] },
  });
  return status?.authenticated && status.audiences?.includes(TOKEN_AUDIENCE) ? status.user : undefined;
}

/** `replica` is the user name of the controller's own service account. */
export function clusterAccess(api: KubeApi, replica: string): Access {
  // Promises are kept, so that a burst of requests shares one review.
  const permissions = new LRUCache<string, Promise<Permission>>({ max: PERMISSIONS_KEPT, ttl: PERMISSION_TTL_MS });
  const decide = (
    token: string,
    question: string,
    allows: (user: V1UserInfo) => Promise<boolean>,
  ): Promise<Permission> => {
    const key = hashOf(token, question);
    const known = permissions.get(key);
    if (known) return known;
    const permission = reviewToken(api, token).then(async (user) => {
      if (!user) return "unauthenticated";
      return (await allows(user)) ? "allowed" : "forbidden";
    });
    permissions.set(key, permission);
    permission.catch(() => permissions.delete(key));
    return permission;
  };
  return {
    mayRead: (token, name) => decide(token, `read ${name}`, (user) => mayGetContent(api, user, name)),
    isReplica: (token) => decide(token, "replica", async (user) => user.username === replica),
  };
}

async function mayGetContent(
  api: KubeApi,
  { username, uid, groups, extra }: V1UserInfo,
  name: string,
): Promise<boolean> {
  const resourceAttributes = { verb: "get", group: GROUP, resource: "catalogs", subresource: "content", name };
  const { status } = await api.create<V1SubjectAccessReview>("/apis/authorization.k8s.io/v1/subjectaccessreviews", {
    spec: { user: username, uid, groups, extra, resourceAttributes },
  });
  return status?.allowed === true;
}
