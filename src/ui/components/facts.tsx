import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { ExactSource } from "../../api/source.ts";
import type { PackageSummary } from "../../client/index.ts";
import { client } from "../data/load.ts";

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function Digest({ value }: { value: string }): JSX.Element {
  return <code title={value}>{value.slice(7, 19)}</code>;
}

export function Age({ time }: { time: string }): JSX.Element {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? [];
  const text = unit && size ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit) : "just now";
  return (
    <time dateTime={time} title={time}>
      {text}
    </time>
  );
}

/** In the reader's own time zone, which it names. */
export function When({ time }: { time: string }): JSX.Element {
  const parts = { weekday: "short", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" } as const;
  return <time dateTime={time}>{new Date(time).toLocaleString("en", { ...parts, timeZoneName: "short" })}</time>;
}

export function Source({ source }: { source: ExactSource }): JSX.Element {
  const { image, git, http, configMaps, local } = source;
  const address =
    image?.ref.replace(/(@sha256:.{12}).*/, "$1") ??
    (git && `${git.repository} at ${git.ref.commit.slice(0, 12)}`) ??
    http?.url.replace(/\?.*/, "") ??
    local?.path ??
    `ConfigMap ${configMaps?.map(({ name }) => name).join(", ")}`;
  return <>{address}</>;
}

/** Rows with no value are left out. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }): JSX.Element {
  return (
    <dl class="facts">
      {rows.map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

export function Icon({
  catalog,
  revision,
  summary,
}: {
  catalog: string;
  revision: string;
  summary: PackageSummary;
}): JSX.Element {
  const [isBroken, setBroken] = useState(false);
  if (!summary.hasIcon || isBroken)
    return (
      <span class="icon blank" aria-hidden="true">
        {summary.name.slice(0, 1)}
      </span>
    );
  return (
    <img
      class="icon"
      alt=""
      loading="lazy"
      src={client.iconUrl(catalog, summary.name, { revision })}
      onError={() => setBroken(true)}
    />
  );
}

export function Copyable({ text, label }: { text: string; label: string }): JSX.Element {
  const [said, say] = useState("Copy");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      say("Copied");
    } catch {
      say("Select it to copy");
    }
  }
  return (
    <div class="copyable">
      <button type="button" onClick={() => void copy()} onBlur={() => say("Copy")}>
        {said}
        <span class="unseen"> {label}</span>
      </button>
      <pre tabIndex={0}>{text}</pre>
    </div>
  );
}

interface CheckProps {
  isChecked: boolean;
  onChange: (isChecked: boolean) => void;
  children: ComponentChildren;
}

export function Check({ isChecked, onChange, children }: CheckProps): JSX.Element {
  return (
    <label>
      <input type="checkbox" checked={isChecked} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />{" "}
      {children}
    </label>
  );
}

interface ChoiceProps {
  label: string;
  value: string | undefined;
  options: [value: string, text: string][];
  onChange: (value: string) => void;
  wide?: boolean;
}

export function Choice({ label, value = "", options, onChange, wide }: ChoiceProps): JSX.Element {
  return (
    <label class={wide ? "field wide" : "field"}>
      <span>{label}</span>
      <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
