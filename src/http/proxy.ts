import { BlockList, isIP } from "node:net";
import { Failure } from "../api/failure.ts";

/** The proxy that the usual variables choose for a URL, if any. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = env[variable] || env[variable.toLowerCase()];
  const exceptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[\s,]+/);
  if (!value || exceptions.some((exception) => exception !== "" && exempts(exception, url))) return undefined;

  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy && /^(https?|socks5h?):$/.test(proxy.protocol)) return proxy;
  // The value may hold a password, so it is not quoted.
  throw new Failure("InvalidConfiguration", `${variable} is not an http://, https:// or socks5:// URL; correct it`, {
    retry: "onChange",
  });
}

function exempts(exception: string, url: URL): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (exception === "*" || exception === host) return true;
  if (exception.includes("/")) return inSubnet(host, exception);

  const [, name = "", port] = /^(?:\*?\.)?\[?(.*?)\]?(?::(\d+))?$/.exec(exception) ?? [];
  if (port !== undefined && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  return host === name || host.endsWith(`.${name}`);
}

/** Clusters list their networks in NO_PROXY, as Go allows and npm's libraries do not. */
function inSubnet(host: string, subnet: string): boolean {
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(subnet) ?? [];
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
