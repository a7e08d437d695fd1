import { writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { temporaryDirectory } from "../test/support/catalogs.ts";
import { createCertificate } from "../test/support/certificate.ts";
import { startDaemon } from "../test/support/daemon.ts";
import { toolPath } from "../test/support/tools.ts";

const PORT = 9443;

const CONFIGURATION = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`).join(" ")}
  keepalive_requests 1000000000;
  server {
    listen ${PORT} ssl;
    ssl_protocols TLSv1.3;
    ssl_certificate tls.crt;
    ssl_certificate_key tls.key;
    root .;
  }
}`;

/** One worker that serves `body` over TLS. It joins the network of the controller's pod, so requests travel as far. */
export async function startNginx({ pid, ip }, body) {
  const directory = temporaryDirectory();
  const { ca, cert, key } = await createCertificate([ip]);
  const files = { "nginx.conf": CONFIGURATION, "tls.crt": cert, "tls.key": key, body };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  const nginx = [toolPath("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "stderr"];
  const daemon = startDaemon("nsenter", [`--target=${pid}`, "--net", ...nginx], directory);
  const url = `https://${ip}:${PORT}/body`;
  await daemon.ready(
    () =>
      new Promise((resolve, reject) => {
        get(url, { ca }, (response) => resolve(response.resume().statusCode === 200)).on("error", reject);
      }),
  );
  return { url, stop: () => daemon.stop() };
}
