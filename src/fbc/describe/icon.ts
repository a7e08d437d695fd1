import { base64, struct, text } from "../check/shape.ts";

/** Browsers show these in an `img`, where no script runs. */
const IMAGE_TYPES = new Set(["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"]);

const withIcon = struct({ icon: struct({ base64data: base64, mediatype: text }) });

/** The icon of an `olm.package` record, if it has one of a known type. */
export function iconOf(record: unknown): { type: string; base64: string } | undefined {
  const { base64data, mediatype } = withIcon(record, "", []).icon;
  const type = mediatype.trim().toLowerCase().replace("image/jpg", "image/jpeg");
  return base64data && IMAGE_TYPES.has(type) ? { type, base64: base64data } : undefined;
}
