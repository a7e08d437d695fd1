import type { JSX } from "preact";
import { Link } from "wouter-preact";

import { countOf } from "../../runtime/wording.ts";
import { type ExtensionImpact, type Impact, isHarmed } from "../../plan/impact.ts";
import { type ExtensionPlan, isFailure } from "../../plan/plan.ts";
import { wayRoundYaml } from "../../plan/way-round.ts";
import { Copyable, Facts } from "../components/facts.tsx";
import { Badge, Loaded, Notice, sentence } from "../components/states.tsx";
import { installationOf, useLive } from "../data/live.ts";
import type { Result } from "../data/load.ts";
import { packagePath } from "../data/paths.ts";
import type { KnownImpact } from "../data/plans.ts";
import type { Move } from "./changes.tsx";
import { StepDetails } from "./step.tsx";

const FAILURES: Record<string, string> = {
  NoBundle: "Cannot be resolved",
  Ambiguous: "Fails on a tie",
  Unsupported: "Is refused by OLM",
  Refused: "Gets stuck",
  Unsatisfiable: "Cannot be resolved",
  Stranded: "Is stranded",
};

export function ImpactSection({ move, result }: { move: Move; result: Result<KnownImpact> }): JSX.Element {
  const total = installationOf(useLive())?.installed.length ?? 0;
  return (
    <section>
      <h2>Impact on installed extensions</h2>
      <Loaded result={result}>
        {(impact) => {
          if (impact === "notOffered") return <Notice title="None: this Catalog is not offered to OLM" />;
          if (impact === "hidden") return <Counted {...move} />;
          return <Affected catalog={move.listing.name} impact={impact} total={total} />;
        }}
      </Loaded>
    </section>
  );
}

/** For one who may not see the extensions. The status has counts, but only for the moves from the served revision. */
function Counted({ listing: { status }, from, to }: Move): JSX.Element {
  const held = from === status.revision?.digest ? [status.proposed, status.offering] : [];
  const counts = held.find((each) => each?.digest === to)?.impact;
  if (!counts || counts.incomplete) return <Notice tone="warn" title="The impact is not known here" />;
  const title = `It affects ${countOf(counts.affected, "extension")}, and harms ${counts.harmed || "none"}`;
  return <Notice tone={counts.harmed === 0 ? "info" : "warn"} title={title} />;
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
  // A dependency that OLM v0 will install is affected, and not installed yet.
  const of = countOf(Math.max(total, extensions.length), "extension");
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
        {harms.length === 0 && isKnown && (
          <Badge tone={notes.length > 0 ? "warn" : "good"}>{notes.length > 0 ? "Warning" : "No harm"}</Badge>
        )}
        {after.isManual && <Badge tone="info">Manual approval</Badge>}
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
  if (outcome === "NotNeeded") return "Is not needed";
  return outcome === "UpToDate" ? "Stays as it is" : `${outcome === "Installs" ? "Installs" : "Upgrades to"} ${path}`;
}
