import * as z from "zod";
import { parseJson } from "../http/body.ts";

export interface Credential {
  username?: string;
  password?: string;
  /** An OAuth 2 refresh token, traded for access tokens. */
  identityToken?: string;
  /** An access token, sent as it is. */
  registryToken?: string;
}

export interface DockerConfig {
  /** `credential` is undefined where the entry holds nothing usable. */
  auths: { key: string; credential: Credential | undefined }[];
  credHelpers: Record<string, string>;
  credsStore: string | undefined;
}

const text = z.string().nullish();
const entry = z.object({ auth: text, username: text, password: text, identitytoken: text, registrytoken: text });
const auths = z.record(z.string(), entry.nullable());
const config = z.object({
  auths: auths.nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: text,
});

/** Reads a `config.json`, or the older `.dockercfg`, which is its `auths` alone. Undefined when it is neither. */
export function parseDockerConfig(bytes: Buffer): DockerConfig | undefined {
  const current = parseJson(config, bytes);
  if (!current) return undefined;
  const isCurrent = Object.keys(current).length > 0;
  const entries = (isCurrent ? current.auths : parseJson(auths, bytes)) ?? {};
  return {
    auths: Object.entries(entries).map(([key, value]) => ({ key, credential: credentialOf(value ?? {}) })),
    credHelpers: current.credHelpers ?? {},
    credsStore: current.credsStore || undefined,
  };
}

function credentialOf(fields: z.infer<typeof entry>): Credential | undefined {
  // As for the kubelet, `auth` wins. A user name cannot hold a colon, but a password can.
  const decoded = /^([^:]*):(.*)$/s.exec(Buffer.from(fields.auth ?? "", "base64").toString());
  const credential = {
    username: (decoded ? decoded[1] : fields.username) || undefined,
    password: (decoded ? decoded[2] : fields.password) || undefined,
    identityToken: fields.identitytoken || undefined,
    registryToken: fields.registrytoken || undefined,
  };
  return Object.values(credential).some((value) => value !== undefined) ? credential : undefined;
}
