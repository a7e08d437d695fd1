// OLM's CA gets a new key every 60 days, and cert-manager reissues nothing then. Each of OLM's programs trusts only the
// CA of its own certificate, so ours has a long life, and is reissued when theirs has been.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import type { V1SecretList } from "@kubernetes/client-node";
import type { Condition } from "../../api/status.ts";
import { ignoring } from "../client/api.ts";
import { type Cluster, NAME } from "../client/cluster.ts";
import { repeat } from "../client/repeat.ts";
import type { ServingCertificate, Tls } from "./serving.ts";

const CHECK_EVERY_MS = 60_000;
const HANDSHAKE_MS = 10_000;
/** operator-controller's, by the names that its releases have given it. */
const OLM_SECRETS = ["operator-controller-cert", "olmv1-cert"];

/** The certificate of the program of OLM's that we talk with. Undefined while there is none. */
export type Peer = () => Promise<X509Certificate | undefined>;

/** Gives a function that has it check at once. */
export function followOlmAuthority(
  cluster: Cluster,
  { certificate, peer }: { certificate: ServingCertificate; peer: Peer },
  signal: AbortSignal,
): () => void {
  const { log } = cluster;
  let handled: string | undefined;
  return repeat({ what: "compare our CA with OLM's", everyMs: CHECK_EVERY_MS, log, signal }, async () => {
    const theirs = await peer();
    const { current } = certificate;
    if (!theirs || theirs.fingerprint256 === handled || sharesAuthority(current, theirs)) return;
    if (Date.parse(theirs.validFrom) < Date.parse(new X509Certificate(current.cert).validFrom)) {
      log.warn("OLM's certificates are from an earlier key of its CA than ours; renew them, as with cmctl renew");
    } else if (await askForReissue(cluster)) log.info("OLM's CA has a new key, so our certificate is being reissued");
    // The kubelet takes a minute or two to bring the new one.
    handled = theirs.fingerprint256;
  });
}

/** What catalogd shows in a handshake. It is not trusted: the most that it can cause is a reissue. */
export async function certificateAt(base: string | undefined): Promise<X509Certificate | undefined> {
  const url = URL.parse(base ?? "");
  if (url?.protocol !== "https:") return undefined;
  const socket = connect({ host: url.hostname, port: Number(url.port || 443), rejectUnauthorized: false });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
    return socket.getPeerX509Certificate();
  } catch {
    // A catalogd that is down shows in the statuses.
    return undefined;
  } finally {
    socket.destroy();
  }
}

/** Under a takeover we run in OLM's namespace. */
export async function certificateOfOperatorController(cluster: Cluster): Promise<X509Certificate | undefined> {
  for (const name of OLM_SECRETS) {
    const path = `${cluster.path("secrets")}?fieldSelector=metadata.name%3D${name}`;
    const pem = (await cluster.api.get<V1SecretList>(path)).items[0]?.data?.["tls.crt"];
    if (pem) return new X509Certificate(Buffer.from(pem, "base64"));
  }
  return undefined;
}

function sharesAuthority({ cert, ca = "" }: Tls, theirs: X509Certificate): boolean {
  const chain = (cert + ca).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return chain.some((pem) => theirs.verify(new X509Certificate(pem).publicKey));
}

/** As `cmctl renew` does. Gives false where the certificate is not cert-manager's, as on OpenShift. */
async function askForReissue({ api, namespace }: Cluster): Promise<boolean> {
  type Certificate = { metadata: { generation?: number }; status?: { conditions?: Condition[] } };
  const path = `/apis/cert-manager.io/v1/namespaces/${namespace}/certificates/${NAME}`;
  const found = await api.get<Certificate>(path).catch(ignoring("NotFound"));
  if (!found) return false;
  const issuing = {
    type: "Issuing",
    status: "True",
    reason: "ManuallyTriggered",
    message: "OLM's certificates are from a newer key of the CA",
    lastTransitionTime: new Date().toISOString(),
    observedGeneration: found.metadata.generation,
  };
  const others = found.status?.conditions?.filter(({ type }) => type !== issuing.type) ?? [];
  await api.replace(`${path}/status`, { ...found, status: { ...found.status, conditions: [...others, issuing] } });
  return true;
}
