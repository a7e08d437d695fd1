import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Registry } from "prom-client";
import { Controller } from "../controller/controller.ts";
import { placeReader } from "../controller/guard/read.ts";
import type { ReadPlace } from "../guard/survey.ts";
import { ChildJobs } from "../jobs/child-jobs.ts";
import { childRepack } from "../jobs/child-repack.ts";
import type { Catalogs } from "../ports/catalogs.ts";
import { aborted, interruptSignal } from "../runtime/interrupt.ts";
import { logForPeople } from "../runtime/log.ts";
import { Pass } from "../server/page/pass.ts";
import { type ImpactOf, readOnlyPage } from "../server/page/read-only.ts";
import { createService } from "../server/service.ts";
import { FileCatalogs, requireDistinctNames } from "../standalone/catalogs.ts";
import { type DataDirectory, openDataDirectory } from "../standalone/data-directory.ts";
import { followManifests } from "../standalone/follow-manifests.ts";
import { FileInstallation } from "../standalone/installation.ts";
import type { DeclaredCatalog } from "../standalone/manifests.ts";
import { FileReferences } from "../standalone/references.ts";
import { StatusFiles } from "../standalone/status-files.ts";
import { openStore } from "../store/store.ts";
import { createSources } from "../unpack/table.ts";
import type { Install } from "../unpack/unpacker.ts";
import { type ListenAddress, localAuthority } from "./listen-address.ts";

export interface ServeFlags {
  listen: ListenAddress;
  grpcListen?: ListenAddress;
  maxJobs: number;
  logLevel: string;
  filename?: string;
  dataDir?: string;
  bundleDir?: string;
  install: Install;
}

/** Serves the given Catalogs, and those of the manifests. */
export async function runServe(given: DeclaredCatalog[], flags: ServeFlags): Promise<void> {
  const stop = new AbortController();
  interruptSignal().addEventListener("abort", () => stop.abort());
  process.stdout.once("error", () => stop.abort());
  const data = await openDataDirectory(flags.dataDir);
  try {
    await serve(given, flags, data, stop.signal);
  } finally {
    stop.abort();
    await data.close();
  }
}

async function serve(
  given: DeclaredCatalog[],
  flags: ServeFlags,
  data: DataDirectory,
  signal: AbortSignal,
): Promise<void> {
  const { env } = process;
  const { scratch } = data;
  const log = logForPeople(flags.logLevel);
  const { limits } = flags.install;
  const store = await openStore(data.store, {
    log,
    repack: childRepack(fileURLToPath(new URL("./repack.js", import.meta.url))),
  });
  const catalogs = new FileCatalogs(new StatusFiles(data.catalogs, log));
  const references = new FileReferences(flags.install, data.salt);
  const installation = new FileInstallation(data.installed);
  let isIdle = false;
  await followManifests({
    path: flags.filename,
    async apply(manifests) {
      const declared = [...given, ...manifests.catalogs];
      requireDistinctNames(declared);
      await references.update(manifests.objects);
      installation.declare(manifests);
      catalogs.declare(declared);
      if (declared.length === 0 && !isIdle) log.warn(`${flags.filename} holds no Catalog, so nothing is served`);
      isIdle = declared.length === 0;
    },
    log,
    signal,
  });

  // The port is known only once the service listens, and no Job starts before that.
  let url = "";
  const metrics = new Registry();
  const dist = fileURLToPath(new URL(".", import.meta.url));
  const jobs = new ChildJobs({ dist, scratch, env, references, upload: () => ({ url }), log });
  const pass = new Pass();
  const impactOf: ImpactOf = (name, move) => controller.impactOf(name, move);
  const read: ReadPlace = (place, packages) => placeReader(ports)(place, packages);
  const service = createService({
    page: readOnlyPage({ folder: join(dist, "ui"), pass, catalogs, installation, impactOf, read }),
    store,
    catalogs,
    jobs,
    // Without a cluster no token can be checked.
    readDefaults: () => ({ access: "Open" }),
    limits,
    metrics,
    log,
    probes: true,
  });
  const { revisions, bundles } = service;
  const ports = { catalogs, references, jobs, revisions, bundles, installation, sources: createSources() };
  const settings = { address: () => ({ url }), maxJobs: flags.maxJobs, bundleDirectory: flags.bundleDir, env, scratch };
  const controller = new Controller({ ...ports, ...settings, metrics, now: Date.now, log });
  try {
    const { port } = await service.listen(flags.listen);
    url = `http://${localAuthority({ ...flags.listen, port })}`;
    if (flags.grpcListen) {
      const grpc = await service.listenForGrpc({ ...flags.grpcListen, catalogs: "all" });
      log.info(`gRPC is at ${localAuthority({ ...flags.grpcListen, ...grpc })}`);
    }
    log.info(`listening on ${url}/catalogs`);
    log.info(`the web page is at ${url}/ui/?token=${pass.token}`);
    printContentUrls(catalogs, url);
    controller.lead(signal);
    await aborted(signal);
  } finally {
    await jobs.removeAll();
    await service.close();
  }
}

/** Prints each Catalog's URL once, as soon as there is something to read at it. */
function printContentUrls(catalogs: Catalogs, url: string): void {
  const printed = new Set<string>();
  const print = (name: string): void => {
    if (printed.has(name) || !catalogs.get(name)?.status.revision) return;
    printed.add(name);
    process.stdout.write(`${url}/catalogs/${name}/api/v1/all\n`);
  };
  catalogs.onChange(print);
  for (const { metadata } of catalogs.list()) print(metadata.name);
}
