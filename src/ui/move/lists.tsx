import type { JSX } from "preact";
import { countOf } from "../../runtime/wording.ts";
import { Copyable } from "../components/facts.tsx";
import { Some } from "../components/some.tsx";
import { Badge, Loaded } from "../components/states.tsx";
import { client, useLoad } from "../data/load.ts";
import type { Move } from "./changes.tsx";

const IMAGES_SHOWN = 12;

export function ImagesSection({ listing: { name }, from: since, to: revision }: Move): JSX.Element {
  return (
    <section>
      <h2>New images</h2>
      <Loaded result={useLoad(["images", name, since, revision], () => client.images(name, { revision, since }))}>
        {(uses) =>
          uses.length === 0 ? (
            <p class="muted">It needs none.</p>
          ) : (
            <details class="card" open={uses.length <= IMAGES_SHOWN}>
              <summary>{countOf(uses.length, "image")}</summary>
              <Copyable label="the images" text={uses.map(({ image }) => `${image}\n`).join("")} />
            </details>
          )
        }
      </Loaded>
    </section>
  );
}

export function FindingsSection({ listing: { name }, to: revision }: Move): JSX.Element {
  return (
    <section>
      <h2>Findings</h2>
      <Loaded result={useLoad(["findings", name, revision], () => client.findings(name, { revision }))}>
        {(findings) =>
          findings.length === 0 ? (
            <p class="muted">It breaks no rule.</p>
          ) : (
            <Some items={findings} step={25} name="findings" class="plain card">
              {({ severity, message, file, line }, index) => (
                <li key={index}>
                  <Badge tone={severity === "error" ? "bad" : "warn"}>{severity}</Badge> {message}{" "}
                  {file && (
                    <code>
                      {file}:{line}
                    </code>
                  )}
                </li>
              )}
            </Some>
          )
        }
      </Loaded>
    </section>
  );
}
