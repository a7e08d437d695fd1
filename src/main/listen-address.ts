import { isIPv6 } from "node:net";

export interface ListenAddress {
  /** Undefined for every address of the machine. */
  host: string | undefined;
  port: number;
}

/** How this machine reaches a server that listens at the address. */
export function localAuthority({ host, port }: ListenAddress): string {
  const reachable = host === undefined || host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
