// One fixed place for each machine, so that any checkout finds the cluster. It cannot be under /run, /var/lib or
// /var/log, which the node replaces with its own.
const HOME = "/var/cache/catalog-unpacker";

/** Kept between clusters: the base image and the Dockerfile's layers. */
export const IMAGES = `${HOME}/images`;
/** Kept too: builds of earlier commits. */
export const COMMITS = `${HOME}/commits`;
/** Deleted by `down`. */
export const STATE = `${HOME}/cluster`;
export const KUBECONFIG = `${STATE}/kubeconfig`;
/** Holds the reference, by digest, of the image that was pushed last. */
export const IMAGE_FILE = `${STATE}/image`;

/** Where pods reach whatever listens inside `npm run cluster -- run`. */
export const NODE_IP = "10.88.0.1";
export const REGISTRY = `${NODE_IP}:5000`;
export const NAMESPACE = "catalog-system";
