import * as z from "zod";
import { digest, directory, pollInterval, savedImage, type SourceFields } from "../fields.ts";

export const localSource = z
  .strictObject({
    path: z.string().min(1).max(4096).describe("A directory, a file or a tar archive."),
    directory: directory.optional().describe("The catalog's directory below the path or in the archive."),
    image: savedImage.optional(),
    pollInterval: pollInterval.optional(),
  })
  .describe("A File-Based Catalog on this machine. Only a command line can name one.");

export const exactLocal = localSource
  .omit({ pollInterval: true })
  .extend({ fingerprint: digest.describe("A hash of the files' names, sizes and times.") });

export const localFields: SourceFields<LocalSource> = { variables: { directory: "text" }, poll: "pollInterval" };

export type LocalSource = z.infer<typeof localSource>;
export type ExactLocal = z.infer<typeof exactLocal>;
