import { Failure } from "../../../api/failure.ts";
import type { ExactImage } from "../../../api/sources/image.ts";
import { locationsOf, parseRegistriesConf, type RegistryRule } from "../../../registry/mirrors.ts";
import { parseReference } from "../../../registry/reference.ts";
import { type Place, Remote } from "../../../registry/remote.ts";
import { Repository } from "../../../registry/repository.ts";
import type { Sessions } from "../../../registry/sessions.ts";
import { readTrust } from "../trust.ts";
import { type Context, describeReference } from "../../unpacker.ts";
import { loginsFor, pullSecretReferences, readKeyring } from "./logins.ts";

/** The places that may hold an image, each with the credentials for its own name. Nothing is sent yet. */
export async function connect(source: ExactImage, sessions: Sessions, context: Context): Promise<Remote> {
  const { install, env } = context;
  const named = parseReference(source.ref);
  const trust = await readTrust(source, context);
  const secrets = pullSecretReferences(source.pullSecret, install);
  const keyrings = await Promise.all(secrets.map((reference) => readKeyring(reference, context)));

  const places = locationsOf(named, await readRules(context)).map(({ reference, insecure }): Place => {
    const { logins, explainRefusal } = loginsFor(reference, keyrings, install);
    // A source may give up TLS for the registry that it names, but not for the install's mirrors.
    const { plainHTTP = false, insecureSkipTLSVerify = false } = reference.host === named.host ? source : {};
    const access = { logins, ...trust, env, insecure: insecure || insecureSkipTLSVerify };
    const open = (plain: boolean): Repository =>
      new Repository(sessions.open(reference, { ...access, plainHTTP: plain }), context, explainRefusal);
    const fallback = insecure && !plainHTTP ? open(true) : undefined;
    return { version: reference.version, repository: open(plainHTTP), fallback, hasLogin: logins.length > 0 };
  });
  return new Remote(places);
}

async function readRules(context: Context): Promise<RegistryRule[]> {
  const { registries } = context.install;
  if (!registries) return [];
  const subject = describeReference(registries);
  const data = await context.read(registries);
  if (!data) {
    const message = `${subject}, which should hold registries.conf, does not exist; create it`;
    throw new Failure("InvalidConfiguration", message, { retry: "onChange" });
  }
  return (
    [...data]
      // As with registries.conf.d, a later file overrides an earlier one.
      .sort(([a], [b]) => (a < b ? 1 : -1))
      .flatMap(([key, text]) =>
        parseRegistriesConf(text.toString(), registries.kind === "File" ? subject : `${key} in ${subject}`),
      )
  );
}
