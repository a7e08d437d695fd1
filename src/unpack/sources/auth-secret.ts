import { Failure } from "../../api/failure.ts";
import { type TrustFields, trustReferences } from "./trust.ts";
import { type Context, describeReference, type Install, type ObjectReference } from "../unpacker.ts";

/** The fields with which a git or an http source says how to reach its server. */
export interface ServerAccess extends TrustFields {
  authSecret?: string;
}

export interface AuthSecret {
  /** As in `Secret "name"`. */
  description: string;
  /** The text under a key, without the newline that editors leave at its end. Undefined when absent or empty. */
  text(key: string): string | undefined;
  /** The same for a value that goes in a header. */
  line(key: string): string | undefined;
  lacks(keys: string): Failure;
}

export function accessReferences(source: ServerAccess, install: Install): ObjectReference[] {
  const { authSecret } = source;
  const secrets: ObjectReference[] = authSecret === undefined ? [] : [{ kind: "Secret", name: authSecret }];
  return [...secrets, ...trustReferences(source, install)];
}

export async function readAuthSecret(name: string, context: Context): Promise<AuthSecret> {
  const reference = { kind: "Secret", name } as const;
  const description = describeReference(reference);
  const data = await context.read(reference);
  if (!data) throw unusable(`${description}, which authSecret names, does not exist; create it`);

  const text = (key: string): string | undefined =>
    data.get(key)?.toString().replaceAll("\r\n", "\n").replace(/\n+$/, "") || undefined;
  return {
    description,
    text,
    line(key) {
      const value = text(key);
      if (!value || !/\p{Cc}/u.test(value)) return value;
      throw unusable(`${key} in ${description} holds a line break or a control character; remove it`);
    },
    lacks: (keys) => unusable(`${description} has no ${keys}; add it`),
  };
}

/** For a server that answered 401 or 403. */
export function credentialsRefused(source: string, { authSecret }: ServerAccess): Failure {
  const message = authSecret
    ? `${source} refused the credentials in Secret "${authSecret}"; update the Secret, or grant it access`
    : `${source} asks for credentials; put them in a Secret and name it in authSecret`;
  return new Failure("Unauthorized", message, { retry: "withBackoff" });
}

/** For a refusal by a server that a redirect led to, which no change to the Secret can fix. */
export function credentialsLeftBehind(source: string): Failure {
  const message = `${source} redirects to another origin, which refused access; credentials do not follow a redirect, so name the address that it leads to`;
  return new Failure("Unauthorized", message, { retry: "withBackoff" });
}

function unusable(message: string): Failure {
  return new Failure("Unauthorized", message, { retry: "onChange" });
}
