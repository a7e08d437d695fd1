import { type Command, InvalidArgumentError, Option } from "commander";
import { durationMs, pollInterval } from "../../api/fields.ts";
import { UsageError } from "../usage-error.ts";
import { addBundleFlags, type BundleFlags } from "./bundles.ts";
import { type FormatFlag, formatOption } from "./catalog.ts";

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

export interface ServiceAccount {
  /** Undefined for the context's. */
  namespace: string | undefined;
  name: string;
}

export interface ReaderFlags extends ClusterFlags {
  server?: string;
  caFile?: string;
  serviceAccount?: ServiceAccount;
}

export interface EditFlags extends ClusterFlags, FormatFlag, BundleFlags {
  dryRun?: boolean;
  yes?: boolean;
  reason?: string;
  now?: boolean;
  timeout: string;
}

/** Timers count in 32 bits. */
const LONGEST_TIMEOUT_MS = 24 * 3600_000;

export function clusterOptions(): Option[] {
  return [
    new Option("--kubeconfig <path>", "the kubeconfig (default: $KUBECONFIG, or ~/.kube/config)"),
    new Option("--context <name>", "the kubeconfig's context (default: its current one)"),
  ];
}

/** All of a reading command's but --ca-file, which `diff` shares with its sources. */
export function readerOptions(): Option[] {
  return [
    ...clusterOptions(),
    new Option("--server <url>", "read from this catalog-unpacker instead of through the cluster").argParser(parseUrl),
    new Option(
      "--service-account <[namespace/]name>",
      "read protected catalogs with a short-lived token of this account",
    ).argParser(parseServiceAccount),
  ];
}

export function addReaderFlags(command: Command): Command {
  for (const option of readerOptions()) command.addOption(option);
  return command.option("--ca-file <file>", "the PEM certificates by which to trust --server");
}

export function addEditFlags(command: Command): Command {
  command
    .option("--dry-run", "change nothing, and print the lines to commit to the Catalog's manifest")
    .addOption(timeoutOption("how long to wait for the change to take effect", "5m"))
    .addOption(formatOption());
  for (const option of clusterOptions()) command.addOption(option);
  return command;
}

/** For the edits that may change which revision is served. */
export function addMoveFlags(command: Command): Command {
  command.option("-y, --yes", "do not ask before a change that harms an installed extension, or may");
  return addEditFlags(addBundleFlags(command));
}

/** For the edits that leave a record. */
export function addDecisionFlags(command: Command): Command {
  return addMoveFlags(command.option("--reason <text>", "why, for the record in the history", parseReason));
}

export function nowOption(): Option {
  return new Option("--now", "publish it though no window is open");
}

export function timeoutOption(help: string, usual: string): Option {
  return new Option("--timeout <duration>", help).argParser(parseTimeout).default(usual);
}

function parseReason(text: string): string {
  if (text.length <= 1000) return text;
  throw new UsageError("--reason takes at most 1,000 characters");
}

/** Refuses those of the options that were given. */
export function refuseOptions(command: Command, options: readonly Option[], why: string): void {
  const given = options.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
  if (given) throw new UsageError(`${given.long} ${why}`);
}

/** Commander's parser for a digest, whole or abbreviated. Gives it with `sha256:`. */
export function parseDigest(text: string): string {
  const [, digits] = /^(?:sha256:)?([0-9a-f]{4,64})$/.exec(text) ?? [];
  if (digits) return `sha256:${digits}`;
  throw new InvalidArgumentError("Give a revision's digest, or at least its first 4 digits, as history prints them.");
}

export function parseCatalogName(text: string): string {
  const name = text.replace(/^catalogs?(\.[a-z.]+)?\//, "");
  if (/^[a-z0-9][-.a-z0-9]*$/.test(name)) return name;
  throw new InvalidArgumentError("Give a Catalog's name, as list prints it.");
}

function parseUrl(text: string): string {
  if (URL.canParse(text) && /^https?:\/\//.test(text)) return text;
  throw new InvalidArgumentError("Give a URL such as http://127.0.0.1:8080.");
}

function parseServiceAccount(text: string): ServiceAccount {
  const [, namespace, name] = /^(?:([a-z0-9-]+)\/)?([a-z0-9][a-z0-9.-]*)$/.exec(text) ?? [];
  if (name) return { namespace, name };
  throw new InvalidArgumentError("Give NAME or NAMESPACE/NAME.");
}

function parseTimeout(text: string): string {
  if (pollInterval.safeParse(text).success && durationMs(text) <= LONGEST_TIMEOUT_MS) return text;
  throw new InvalidArgumentError("Give a duration from 1s to 24h, such as 30s or 10m.");
}
