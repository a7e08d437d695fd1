import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { CatalogListing } from "../../client/index.ts";
import { countOf } from "../../runtime/wording.ts";
import { type ExtensionImpact, type Impact, isHarmed } from "../../plan/impact.ts";
import { type ExtensionPlan, isFailure } from "../../plan/plan.ts";
import { wayRoundYaml } from "../../plan/way-round.ts";
import { Copyable, Facts } from "../components/facts.tsx";
import { Badge, Loaded, Notice, sentence } from "../components/states.tsx";
import type { Result } from "../data/async.ts";
import { extensionsOf, useLive } from "../data/live.ts";
import { packagePath } from "../data/paths.ts";
import { StepDetails } from "./step.tsx";

const FAILURES: Record<string, string> = {
  NoBundle: "Cannot be resolved",
  Ambiguous: "Fails on a tie",
  Unsupported: "Is refused by OLM",
  Refused: "Gets stuck",
};

export function ImpactSection({
  listing,
  to,
  result,
}: {
  listing: CatalogListing;
  to: string;
  result: Result<Impact | null>;
}): JSX.Element {
  const live = useLive();
  const extensions = extensionsOf(live);
  const withoutExtensions =
    live.account?.kind === "unreadable"
      ? `What is installed cannot be shown: ${live.account.why}`
      : "To see which extensions these are, open the address with a token that serve printed.";
  const { proposed } = listing.status;
  const counts = proposed?.digest === to && !proposed.impact?.incomplete ? proposed.impact : undefined;
  const title = counts
    ? `It affects ${countOf(counts.affected, "extension")}, and harms ${counts.harmed || "none"}`
    : "The impact is not known here";
  return (
    <section>
      <h2>Impact on installed extensions</h2>
      {extensions ? (
        <Loaded result={result}>
          {(impact) =>
            impact ? (
              <Affected catalog={listing.name} impact={impact} total={extensions.length} />
            ) : (
              <Notice title="None: this Catalog is not offered to OLM" />
            )
          }
        </Loaded>
      ) : (
        <Notice tone={counts?.harmed === 0 ? "info" : "warn"} title={title}>
          {withoutExtensions}
        </Notice>
      )}
    </section>
  );
}

function Affected({
  catalog,
  impact: { extensions, unreadable, doubts, catalogOnly },
  total,
}: {
  catalog: string;
  impact: Impact;
  total: number;
}): JSX.Element {
  const harmed = extensions.filter(isHarmed);
  const of = countOf(total, "extension");
  const isKnown = unreadable.length + doubts.length === 0;
  return (
    <>
      {unreadable.map(({ catalog: name, reason }) => (
        <Notice key={name} tone="bad" title={`The impact is not known, because catalog ${name} cannot be read`}>
          {sentence(reason)}
        </Notice>
      ))}
      {doubts.map(({ extension, reason }) => (
        <Notice
          key={`${extension} ${reason}`}
          tone="bad"
          title={`The impact is not known${extension ? ` for ${extension}` : ""}`}
        >
          {sentence(reason)}.
        </Notice>
      ))}
      {extensions.length > 0 && (
        <p>
          {isKnown ? "It" : "As far as can be seen, it"} affects {extensions.length} of {of}
          {(isKnown || harmed.length > 0) && `, and harms ${harmed.length || "none"}`}.
        </p>
      )}
      {extensions.length === 0 && isKnown && (
        <Notice tone="good" title={total > 0 ? `Nothing changes for the ${of}` : "No extension is installed"} />
      )}
      {catalogOnly && <p class="muted">This is from the catalog alone: no bundle was looked into.</p>}
      {[...harmed, ...extensions.filter((each) => !isHarmed(each))].map((each) => (
        <Row key={each.name} catalog={catalog} impact={each} isKnown={isKnown} />
      ))}
    </>
  );
}

function Row({
  catalog,
  impact: { name, before, after, harms, reasons, ...rest },
  isKnown,
}: {
  catalog: string;
  isKnown: boolean;
  impact: ExtensionImpact;
}): JSX.Element {
  const notes = [...reasons, ...after.warnings.filter((warning) => !before.warnings.includes(warning))];
  return (
    <div class={`card ${harms.length > 0 ? "harmed" : ""}`}>
      <div class="row">
        <h3>{name}</h3>
        {harms.map((harm) => (
          <Badge key={harm} tone="bad">
            {harm}
          </Badge>
        ))}
        {harms.length === 0 && isKnown && <Badge tone="good">No harm</Badge>}
      </div>
      <Facts
        rows={[
          [
            "Installed",
            <>
              <Link href={packagePath(catalog, rest.package)}>{rest.package}</Link>{" "}
              {before.installed?.version ?? "(not yet)"}
            </>,
          ],
          ["Before", shortPlan(before)],
          ["After", <strong>{shortPlan(after)}</strong>],
        ]}
      />
      {notes.map((note) => (
        <p key={note}>{sentence(note)}.</p>
      ))}
      {after.steps.map(
        ({ version, findings }) => findings && <StepDetails key={version} version={version} findings={findings} />,
      )}
      {rest.wayRound && (
        <details>
          <summary>To hold just this package back and let the rest go out, add to the Catalog's spec</summary>
          <Copyable label="the lines" text={["spec:", ...wayRoundYaml([rest.wayRound])].join("\n")} />
        </details>
      )}
    </div>
  );
}

function shortPlan({ outcome, steps }: ExtensionPlan): string {
  const path = steps.map(({ version }) => version).join(" → ");
  if (isFailure(outcome)) return `${FAILURES[outcome]}${path && ` ${outcome === "Refused" ? "on" : "after"} ${path}`}`;
  return outcome === "UpToDate" ? "Stays as it is" : `${outcome === "Installs" ? "Installs" : "Upgrades to"} ${path}`;
}
