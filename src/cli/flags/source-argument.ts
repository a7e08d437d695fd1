import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod";
import { Failure } from "../../api/failure.ts";
import { describeIssues } from "../../api/fields.ts";
import type { Source } from "../../api/source.ts";
import { type GitSource, gitSource } from "../../api/sources/git.ts";
import { httpSource } from "../../api/sources/http.ts";
import { imageSource } from "../../api/sources/image.ts";
import { localSource } from "../../api/sources/local.ts";
import type { SourceOptions } from "./source.ts";
import { UsageError } from "../usage-error.ts";

export const SOURCE_HELP =
  "a directory, file or archive; an image such as registry.example/team/catalog:v1; an http(s):// URL; or git+URL[#REF]";

export function parseSource(argument: string, options: SourceOptions): Source {
  const { directory, plainHttp, image } = options;
  const transported = parseTransport(argument, options);
  if (transported) return transported;
  if (/^git\+[^/]*[:@]/.test(argument)) return { type: "git", git: parseGit(argument.slice("git+".length), directory) };
  if (/^https?:\/\//.test(argument))
    return { type: "http", http: checked(httpSource, { url: argument, directory, image }) };
  const scheme = /^[A-Za-z][\w+.-]*:\/\//.exec(argument)?.[0];
  if (scheme) throw new UsageError(`a SOURCE cannot begin with ${scheme}; give ${SOURCE_HELP}`);
  if (argument === "") throw new UsageError(`the SOURCE is empty; give ${SOURCE_HELP}`);

  // Whatever begins with the name of something here is a path, so that a slip of the hand goes to no registry.
  const isImage = imageSource.safeParse({ ref: argument }).success && !existsSync(argument.replace(/\/.*/, ""));
  if (isImage)
    return { type: "image", image: checked(imageSource, { ref: argument, directory, plainHTTP: plainHttp }) };
  if (!existsSync(argument)) {
    throw new Failure("NotFound", `${argument} does not exist; a SOURCE is ${SOURCE_HELP}`, { retry: "onChange" });
  }
  return { type: "local", local: checked(localSource, { path: resolve(argument), directory, image }) };
}

/** The forms that skopeo and podman take. `oci://` is a registry to Flux and Helm, and a folder to oc-mirror. */
function parseTransport(argument: string, options: SourceOptions): Source | undefined {
  const [, transport, rest = ""] =
    /^(docker:\/\/|oci:\/\/|(?:oci|oci-archive|docker-archive|dir):)(.+)/s.exec(argument) ?? [];
  if (!transport || existsSync(argument)) return undefined;
  const isPath =
    !transport.endsWith("//") ||
    (transport === "oci://" && (/^[./]/.test(rest) || existsSync(rest.replace(/[:/].*/, ""))));
  if (isPath) {
    const [, path = "", image = options.image] = existsSync(rest)
      ? [rest, rest]
      : (/^([^:]*)(?::(.+))?/s.exec(rest) ?? []);
    return parseSource(resolve(path), { ...options, image });
  }
  const named = /^([^/]*[.:][^/]*|localhost)\//.test(rest) ? rest : `docker.io/${rest}`;
  const ref = /:[^/]*$/.test(named) ? named : `${named}:latest`;
  return {
    type: "image",
    image: checked(imageSource, { ref, directory: options.directory, plainHTTP: options.plainHttp }),
  };
}

function parseGit(address: string, directory: string | undefined): GitSource {
  const [, repository, name] = /^([^#]*)(?:#(.*))?$/s.exec(address) ?? [];
  if (name && /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(name)) {
    return checked(gitSource, { repository, ref: { commit: name }, directory });
  }
  const git = checked(gitSource, { repository, ref: { branch: name ?? "HEAD" }, directory });
  return { ...git, ref: name === undefined ? {} : { branch: name, tag: name } };
}

function checked<T>(schema: z.ZodType<T>, fields: object): T {
  const parsed = schema.safeParse(
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  );
  if (parsed.success) return parsed.data;
  throw new UsageError(`the SOURCE is not valid: ${describeIssues(parsed.error)}`);
}
