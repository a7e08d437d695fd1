import { hashOf } from "../runtime/hash.ts";

/** OpenShift's network policies let OLM reach no other. */
export const GRPC_PORT = 50051;

/** No request names a catalog, so each has a Service of its own, whose name comes back as the `:authority`. */
export function serviceNameOf(catalog: string): string {
  if (/^[a-z0-9-]{1,58}$/.test(catalog)) return `grpc-${catalog}`;
  return `grpc-${catalog.replaceAll(".", "-").slice(0, 48)}--${hashOf(catalog).slice(0, 8)}`;
}

export function addressOf(catalog: string, namespace: string): string {
  return `${serviceNameOf(catalog)}.${namespace}.svc:${GRPC_PORT}`;
}
