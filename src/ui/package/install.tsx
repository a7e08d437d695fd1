import { dump } from "js-yaml";
import type { JSX } from "preact";
import type { BundleGraph, CatalogListing } from "../../client/index.ts";
import { refusalsOf } from "../../fbc/describe/unsupported.ts";
import { NAME_LABEL } from "../../plan/catalog.ts";
import { isFailure } from "../../plan/plan.ts";
import { firstFew } from "../../runtime/wording.ts";
import { Copyable } from "../components/facts.tsx";
import { Loaded, Notice, sentence } from "../components/states.tsx";
import { installationOf, useLive, whyNotOffered } from "../data/live.ts";
import { useTrial } from "../data/plans.ts";
import { PlanNotice } from "./plan-notice.tsx";

interface Props {
  listing: CatalogListing;
  revision: string;
  name: string;
  channel: string;
  bundle: BundleGraph;
  /** Whether a version was chosen. Otherwise the manifest follows the channel. */
  isPinned: boolean;
}

/** A manifest for each OLM that has the catalog, and what applying it would do. */
export function Install(props: Props): JSX.Element {
  const { listing } = props;
  const isForV1 = installationOf(useLive())?.forV1.includes(listing.name) ?? listing.olm !== undefined;
  return (
    <section class="card">
      <h2>Install</h2>
      {isForV1 && <Extension {...props} />}
      {listing.catalogSource && <Subscription {...props} />}
      {!isForV1 && !listing.catalogSource && (
        <Notice tone="warn" title="OLM is not offered this catalog">
          Nothing can be installed from it until its Catalog has <code>spec.olm</code> or{" "}
          <code>spec.catalogSource</code>.
        </Notice>
      )}
    </section>
  );
}

function cautionsOf({ listing, revision, bundle, isPinned }: Props, pinned: string): string[] {
  return [
    revision !== listing.status.revision?.digest && "OLM gets only the served revision, and this is another",
    whyNotOffered(listing) !== undefined && "OLM does not have the served revision",
    isPinned && `it ${pinned} ${bundle.version}; for upgrades, choose "Follow the channel"`,
  ].filter((caution) => typeof caution === "string");
}

function Extension(props: Props): JSX.Element {
  const { listing, name, channel, bundle, isPinned } = props;
  const version = isPinned ? bundle.version : undefined;
  const trial = useTrial({ catalog: listing.name, package: name, channel, version });
  const installed = installationOf(useLive())?.installed ?? [];
  const isTaken = installed.some((each) => each.name === name);
  const others = installed.filter((each) => each.package === name && each.name !== name).map((each) => each.name);
  const cautions = [
    ...(isTaken ? [`an extension named ${name} exists, and this would take the place of its spec`] : []),
    ...(others.length > 0
      ? [`it is installed already, as ${firstFew(others)}, and OLM refuses a second owner of its CRDs`]
      : []),
    ...cautionsOf(props, "stays at"),
  ];
  const selector = { matchLabels: { [NAME_LABEL]: listing.name } };
  const source = { sourceType: "Catalog", catalog: { packageName: name, channels: [channel], version, selector } };
  const manifest = {
    apiVersion: "olm.operatorframework.io/v1",
    kind: "ClusterExtension",
    metadata: { name },
    spec: { namespace: name, serviceAccount: { name: `${name}-installer` }, source },
  };
  const [harm, effect] = isTaken ? ["break the extension", "change the extension"] : ["fail", "create an extension"];
  return (
    <>
      <Loaded result={trial}>
        {([plan]) =>
          plan ? (
            <PlanNotice
              {...{ plan, cautions }}
              title={`Applying this would ${isFailure(plan.outcome) ? harm : effect}`}
            />
          ) : (
            <Cautions
              title="What applying this would do is not known here"
              notes={[...refusalsOf(bundle), ...cautions]}
            />
          )
        }
      </Loaded>
      <Copyable label="the ClusterExtension" text={dump(manifest, { lineWidth: -1 })} />
      <p class="muted">The namespace and the service account must exist.</p>
    </>
  );
}

function Subscription(props: Props): JSX.Element {
  const { listing, name, channel, bundle, isPinned } = props;
  const installed = installationOf(useLive())?.installed ?? [];
  const others = installed.filter((each) => each.package === name).map((each) => each.name);
  const notes = [
    ...(others.length > 0 ? [`it is installed already, as ${firstFew(others)}`] : []),
    ...cautionsOf(props, "needs manual approval for each InstallPlan, starting with that for"),
  ];
  const { name: ownName = listing.name, namespace = "olm" } = listing.catalogSource ?? {};
  const [sourceNamespace = namespace, source = ownName] = listing.status.catalogSource?.split("/") ?? [];
  const pin = isPinned && { startingCSV: bundle.name, installPlanApproval: "Manual" };
  const manifest = {
    apiVersion: "operators.coreos.com/v1alpha1",
    kind: "Subscription",
    metadata: { name, namespace: listing.catalogSource?.namespace ?? name },
    spec: { name, channel, source, sourceNamespace, ...pin },
  };
  return (
    <>
      {notes.length > 0 && <Cautions title="Before you apply this Subscription" notes={notes} />}
      <Copyable label="the Subscription" text={dump(manifest, { lineWidth: -1 })} />
      <p class="muted">The namespace must exist, with an OperatorGroup.</p>
    </>
  );
}

function Cautions({ title, notes }: { title: string; notes: string[] }): JSX.Element {
  return (
    <Notice tone="warn" title={title}>
      {notes.map((note) => (
        <p key={note}>{sentence(note)}.</p>
      ))}
    </Notice>
  );
}
