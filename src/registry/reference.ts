import { invalidSource } from "../api/failure.ts";

export const DOCKER_HUB = "docker.io";
const DOCKER_HUB_ALIASES = new Set([DOCKER_HUB, "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"]);

const REFERENCE =
  /^(?:docker:\/\/|oci:\/\/)?([^/@\s]+)\/([a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$/;

/** A repository under its one canonical name. */
export interface RepositoryName {
  host: string;
  path: string;
}

export interface ImageReference extends RepositoryName {
  /** The host and path as they were written. */
  written: string;
  /** The digest if there is one, else the tag. */
  version: string;
}

export function parseReference(ref: string): ImageReference {
  const [, writtenHost = "", path, tag = "latest", digest] = REFERENCE.exec(ref) ?? [];
  if (path === undefined || !URL.canParse(`https://${writtenHost}`) || /(^|\/)\.*(\/|$)/.test(path)) {
    const message = `${ref} is not an image reference; write it like registry.example/team/catalog:v1`;
    throw invalidSource(message);
  }
  const host = canonicalHost(writtenHost);
  return {
    host,
    path: host === DOCKER_HUB && !path.includes("/") ? `library/${path}` : path,
    written: `${writtenHost}/${path}`,
    version: digest ?? tag,
  };
}

export function canonicalHost(host: string): string {
  const lower = host.toLowerCase();
  return DOCKER_HUB_ALIASES.has(lower) ? DOCKER_HUB : lower;
}

/** The host that answers for a registry's name. */
export function apiHost(host: string): string {
  return host === DOCKER_HUB ? "registry-1.docker.io" : host;
}

export function isDigest(version: string): boolean {
  return version.includes(":");
}

export function formatReference({ host, path }: RepositoryName, version: string): string {
  return `${host}/${path}${isDigest(version) ? "@" : ":"}${version}`;
}
