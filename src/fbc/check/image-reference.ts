const LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const HOST = String.raw`${LABEL}(?:\.${LABEL})*(?::\d+)?`;
const PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const TAG = String.raw`\w[\w.-]{0,127}`;
const DIGEST = "sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}";
const REFERENCE = new RegExp(`^((?:${HOST}/)?${PART}(?:/${PART})*)(?::${TAG})?(?:@(?:${DIGEST}))?$`);
const IMAGE_ID = /^[0-9a-f]{64}$/;
const MAX_NAME_CHARACTERS = 255;
const MAX_CHARACTERS = 1024;

/** As opm judges it: a short name is first completed for Docker Hub, and no host is an IPv6 address. */
export function isImageReference(text: string): boolean {
  if (text.length > MAX_CHARACTERS || IMAGE_ID.test(text)) return false;
  const hasHost = /^([^/]*[.:][^/]*|localhost)\//.test(text);
  const whole = (hasHost ? text : `docker.io/${text}`).replace(
    /^(index\.)?docker\.io\/(?=[^/]*$)/,
    "docker.io/library/",
  );
  const name = REFERENCE.exec(whole)?.[1];
  return name !== undefined && name.length <= MAX_NAME_CHARACTERS;
}
