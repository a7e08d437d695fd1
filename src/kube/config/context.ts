import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { proxyFor } from "../../http/proxy.ts";
import { systemRoots } from "../../http/roots.ts";
import { type Credentials, credentialsOf } from "./credentials.ts";
import { type ClusterEntry, dataOrFile, type Kubeconfig, readKubeconfigs, type UserEntry } from "./files.ts";
import type { Login } from "./oidc.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface ContextChoice {
  kubeconfig?: string;
  context?: string;
  /** Ignore HTTPS_PROXY, which in the controller's pod is meant for sources. */
  direct?: boolean;
}

/** How to reach one API server, and as whom. */
export interface Context {
  /** With no slash at its end. */
  server: string;
  namespace: string;
  tls: ConnectionOptions;
  proxy: URL | undefined;
  impersonation: Record<string, string | string[]>;
  credentials: Credentials;
}

interface Entries {
  cluster: ClusterEntry;
  user: UserEntry;
  login?: Login;
  namespace?: string;
}

/** Follows kubectl's rules: of several files, the first to set a value or to define a name wins. */
export function loadContext(choice: ContextChoice, env: NodeJS.ProcessEnv): Context {
  const configured = chosenEntries(readKubeconfigs(choice.kubeconfig, env), choice);
  const entries = configured ?? podEntries(env);
  if (!entries) throw new Error("it names no cluster; set KUBECONFIG, or choose a context with --context");

  const { cluster, user, login, namespace = "default" } = entries;
  const ca = dataOrFile(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const url = URL.parse(cluster.server?.includes("://") ? cluster.server : `https://${cluster.server}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("the cluster's server is not an https:// URL");
  const mayUseVariables = configured && !choice.direct && !LOOPBACK.test(url.hostname);
  return {
    server: url.href.replace(/\/$/, ""),
    namespace,
    tls: {
      ca: ca ?? systemRoots(env),
      allowPartialTrustChain: true,
      rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
      ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
    },
    proxy: cluster["proxy-url"] ? proxyOf(cluster["proxy-url"]) : mayUseVariables ? proxyFor(url, env) : undefined,
    impersonation: impersonationOf(user),
    // kubectl sends no credential in the clear.
    credentials: credentialsOf(url.protocol === "https:" ? user : {}, cluster, login, env),
  };
}

function chosenEntries(files: Kubeconfig[], { kubeconfig, context: chosen }: ContextChoice): Entries | undefined {
  const name = chosen ?? files.find((file) => file["current-context"])?.["current-context"];
  if (name === undefined) return undefined;
  const context = files.flatMap((file) => file.contexts ?? []).find((entry) => entry.name === name)?.context;
  if (!context) throw new Error(`it has no context "${name}"`);
  const cluster = files.flatMap((file) => file.clusters ?? []).find((entry) => entry.name === context.cluster)?.cluster;
  if (!cluster?.server)
    throw new Error(`it has no server for the cluster "${context.cluster ?? ""}" of context "${name}"`);
  const user = files.flatMap((file) => file.users ?? []).find((entry) => entry.name === context.user)?.user;
  const login = { kubeconfig, context: name, user: context.user ?? "" };
  return { cluster, user: user ?? {}, login, namespace: context.namespace };
}

function podEntries({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): Entries | undefined {
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { server, "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt` },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, "utf8").trim(),
  };
}

function proxyOf(text: string): URL {
  const proxy = URL.parse(text);
  if (proxy && /^(https?|socks5):$/.test(proxy.protocol)) return proxy;
  throw new Error("the cluster's proxy-url is not an http://, https:// or socks5:// URL");
}

function impersonationOf(user: UserEntry): Context["impersonation"] {
  const extra = Object.entries(user["as-user-extra"] ?? {});
  const escaped = (key: string): string => encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
  // Headers go out as Latin-1, and the API server reads UTF-8.
  const raw = (value: string): string => Buffer.from(value).toString("latin1");
  return {
    ...(user.as && { "impersonate-user": raw(user.as) }),
    ...(user["as-uid"] && { "impersonate-uid": raw(user["as-uid"]) }),
    ...(user["as-groups"] && { "impersonate-group": user["as-groups"].map(raw) }),
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${escaped(key)}`, values.map(raw)])),
  };
}
