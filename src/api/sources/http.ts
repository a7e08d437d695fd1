import * as z from "zod";
import {
  caConfigMap,
  clientCertSecret,
  directory,
  matches,
  objectName,
  pollInterval,
  savedImage,
  type SourceFields,
  withRules,
} from "../fields.ts";
import { HOST, noCredentials, noVariableInHost, PORT } from "./url.ts";

export const MAX_VALIDATOR_LENGTH = 256;

const url = withRules(
  z.string().max(2048),
  noCredentials,
  noVariableInHost,
  matches(
    String.raw`^https?://${HOST}${PORT}([/?][^\x00-\x20\x7f#\\]*)?$`,
    "must be an https:// or http:// URL with no space or fragment, as in https://files.example/catalog.tar.gz",
  ),
);

const sha256 = withRules(
  z.string().max(71),
  matches("^(sha256:)?[0-9a-f]{64}$", "must be 64 lower-case hexadecimal digits, as sha256sum prints them"),
);

const fields = z.strictObject({
  url: url.describe(
    "A tar archive, or one JSON, JSON Lines or YAML file; plain, gzip or zstd. Variables may stand after the host.",
  ),
  sha256: sha256.optional().describe("The SHA-256 that the download must have. When omitted, any content is accepted."),
  directory: directory.optional().describe("The catalog's directory in the archive. When omitted, the whole archive."),
  authSecret: objectName
    .optional()
    .describe(
      "A Secret in the controller's namespace that holds username and password, or a bearer token as token. When omitted, no credentials are sent.",
    ),
  caConfigMap: caConfigMap.optional(),
  clientCertSecret: clientCertSecret.optional(),
  image: savedImage.optional(),
  pollInterval: pollInterval.optional(),
});

export const httpSource = withRules(fields, {
  message: "pollInterval cannot be used with sha256, which allows no new content; remove one of them",
  cel: "!has(self.pollInterval) || !has(self.sha256)",
  holds: (http) => http.pollInterval === undefined || http.sha256 === undefined,
}).describe("A File-Based Catalog that a web server offers as one download.");

const validator = z.string().max(MAX_VALIDATOR_LENGTH).optional();

export const exactHttp = fields
  .omit({ pollInterval: true })
  .extend({
    sha256: sha256.describe("The SHA-256 of the download."),
    declared: z.boolean().optional().describe("Whether the spec gave that hash, so that only a Job downloads."),
    etag: validator.describe("The server's ETag, which makes a poll conditional."),
    lastModified: validator.describe("The server's Last-Modified, which does the same where there is no ETag."),
  })
  .describe("A download, pinned to its hash.");

export const httpFields: SourceFields<HttpSource> = {
  variables: { url: "address", directory: "text" },
  poll: "pollInterval",
};

export type HttpSource = z.infer<typeof httpSource>;
export type ExactHttp = z.infer<typeof exactHttp>;
