import { Command, InvalidArgumentError, Option } from "commander";
import type { SecretName } from "../../kube/adapters/global-pull-secret.ts";
import type { ControllerFlags } from "../../main/controller.ts";
import { collectGarbageEarly } from "../../runtime/garbage.ts";
import { type LimitOptions, limitsFrom } from "../flags/limits.ts";
import { addressOption, addServerFlags } from "../flags/server.ts";
import { parseCredentialHelper } from "../flags/source.ts";

export function controllerCommand(): Command {
  const command = new Command("controller")
    .description("reconcile a cluster's Catalogs and serve their content")
    .addOption(
      new Option("--namespace <name>", "where Secrets, ConfigMaps and Jobs are")
        .env("POD_NAMESPACE")
        .default("catalog-system"),
    )
    .addOption(
      new Option("--pod-name <name>", "this pod, whose image Jobs run; without it, Jobs are child processes").env(
        "POD_NAME",
      ),
    )
    .option("--kubeconfig <path>", "for running outside a cluster")
    .option("--data-dir <path>", "where revisions are stored", "/var/lib/catalog-unpacker")
    .addOption(addressOption("--probe-listen <address>", "where /healthz, /readyz and /metrics are served", ":8081"))
    .option("--service <name>", "the Service by which Jobs reach the controller", "catalog-unpacker")
    .option("--url <url>", "the base of the URLs in statuses (default: the Service's)", parseUrl)
    .option(
      "--tls-dir <path>",
      "serve this folder's tls.crt and tls.key, and publish its ca.crt, instead of making them",
    )
    .option("--token-file <path>", "the token that this replica shows to others", "/var/run/catalog-unpacker/token")
    .addOption(
      new Option(
        "--default-read-access <access>",
        "for Catalogs that name none (default: RBAC for what is fetched with credentials and not offered to OLM, or else Open)",
      ).choices(["Open", "RBAC"]),
    )
    .option("--olm", "stand in for OLM v1's catalogd: serve its ClusterCatalogs, and offer Catalogs with spec.olm")
    .addOption(
      new Option("--olm-mirror", "offer Catalogs with spec.olm to OLM v1 through its own catalogd").conflicts("olm"),
    )
    .option(
      "--olm-v0 <global-namespace>",
      "offer Catalogs with spec.catalogSource to OLM v0, by default in that namespace",
    )
    .addOption(addressOption("--grpc-listen <address>", "with --olm-v0, where OLM connects", ":50051"))
    .option("--checked-names", "an admission policy checks the name on each decision, so do not show it as claimed")
    .option("--global-pull-secret <namespace/name>", "a pull secret to try after a Catalog's own", parseSecretName)
    .option(
      "--credential-helper <hostpattern=name>",
      "run docker-credential-NAME for these registries; repeatable",
      parseCredentialHelper,
    )
    .option("--ca-config-map <name>", "a ConfigMap of PEM certificates that every source may be signed by")
    .option("--registries-config-map <name>", "a ConfigMap that holds a registries.conf with mirrors");
  return addServerFlags(command, ":8443").action(async (flags: Omit<ControllerFlags, "limits"> & LimitOptions) => {
    collectGarbageEarly();
    const { runController } = await import("../../main/controller.ts");
    await runController({ ...flags, limits: limitsFrom(flags) });
  });
}

function parseSecretName(text: string): SecretName {
  const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new InvalidArgumentError("Give NAMESPACE/NAME, as in openshift-config/pull-secret.");
  return { namespace, name };
}

function parseUrl(text: string): string {
  if (!URL.canParse(text) || !text.startsWith("https://")) throw new InvalidArgumentError("Give an https:// URL.");
  return text.replace(/\/+$/, "");
}
