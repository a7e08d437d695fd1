import * as z from "zod";
import {
  caConfigMap,
  clientCertSecret,
  semver,
  digest,
  directory,
  matches,
  objectName,
  PLACEHOLDER,
  pollInterval,
  type SourceFields,
  withRules,
} from "../fields.ts";

const LABEL = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?";
const HOST = String.raw`(localhost(:[0-9]+)?|${LABEL}:[0-9]+|${LABEL}(\.${LABEL})+(:[0-9]+)?|\[[0-9a-fA-F:]+\](:[0-9]+)?)`;
const WORD = `([a-z0-9]|${PLACEHOLDER})+`;
const PATH = String.raw`(/${WORD}((\.|_|__|-+)${WORD})*)+`;
const TAG = `:([A-Za-z0-9_]|${PLACEHOLDER})([A-Za-z0-9_.-]|${PLACEHOLDER})*`;
const DIGEST = "@sha256:[0-9a-f]{64}";

const ref = withRules(
  z.string().max(1000),
  matches(
    `^(docker://|oci://)?${HOST}${PATH}(${TAG})?(${DIGEST})?$`,
    "must name a registry, a lower-case repository and a tag or a digest, as in registry.example/team/catalog:v1; no variable may stand in the host",
  ),
);

const fields = z.strictObject({
  ref: ref.describe("The image, with its registry and a tag or a digest. Variables may stand after the host."),
  semver: semver.optional().describe('A range such as "~1.2", in place of a tag. The highest tag in it is read.'),
  pullSecret: objectName
    .optional()
    .describe(
      "A Secret of type kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg in the controller's namespace. When omitted, only the install's credentials are tried.",
    ),
  pollInterval: pollInterval.optional(),
  directory: directory
    .optional()
    .describe("The catalog's directory in the image. When omitted, the image's configs label, or else /configs."),
  caConfigMap: caConfigMap.optional(),
  clientCertSecret: clientCertSecret.optional(),
  insecureSkipTLSVerify: z
    .boolean()
    .optional()
    .describe("Accept any certificate from the registry. Prefer caConfigMap."),
  plainHTTP: z.boolean().optional().describe("Speak HTTP to the registry, credentials included, instead of HTTPS."),
  verify: z
    .strictObject({
      publicKeySecret: objectName.describe("A Secret in the controller's namespace that holds the key as cosign.pub."),
    })
    .optional()
    .describe("Accept only images signed with a cosign key. When omitted, signatures are not checked."),
});

export const imageSource = withRules(
  fields,
  {
    message: "pollInterval cannot be used with a digest, which never moves; remove it or use a tag",
    cel: "!has(self.pollInterval) || !self.ref.contains('@')",
    holds: (image) => image.pollInterval === undefined || !image.ref.includes("@"),
  },
  {
    message:
      "ref must have a tag or a digest, as in registry.example/team/catalog:v1, unless semver is set; then it must have neither",
    cel: "has(self.semver) != self.ref.matches(':[^/]*$')",
    holds: (image) => (image.semver !== undefined) !== /:[^/]*$/.test(image.ref),
  },
).describe("An OCI or Docker image that holds a File-Based Catalog.");

/** The same source with `ref` pinned to a digest. */
export const exactImage = fields.omit({ pollInterval: true, semver: true }).extend({
  tag: z.string().max(128).optional().describe("The tag that semver chose."),
  withLogin: z.boolean().optional().describe("Whether a pull secret or a credential helper had a login for it."),
  publicKeyDigest: digest.optional().describe("The SHA-256 of the public key that verify named, in DER."),
});

export const imageFields: SourceFields<ImageSource> = {
  variables: { ref: "address", directory: "text" },
  poll: "pollInterval",
};

export type ImageSource = z.infer<typeof imageSource>;
export type ExactImage = z.infer<typeof exactImage>;
