// The Grafana dashboard, as the ConfigMap that Grafana's sidecar loads.
import { dump } from "js-yaml";

const perCatalog = (metric) => `max by (catalog) (catalog_unpacker_${metric})`;
const quantile = (metric, by) =>
  `histogram_quantile(0.95, sum by (${by}) (rate(catalog_unpacker_${metric}_bucket[15m])))`;

/** Each has a type, a title, a query, a legend and a unit. */
const PANELS = [
  ["stat", "Catalogs that are not ready", `sum(1 - ${perCatalog("catalog_ready")})`],
  ["stat", "Held updates", `sum(${perCatalog("revision_held")})`],
  ["stat", "Extensions that they would harm", `sum(${perCatalog("revision_held_harmed_extensions")}) or vector(0)`],
  ["timeseries", "Time held", `time() - ${perCatalog("revision_held_since_timestamp_seconds")}`, "{{catalog}}", "s"],
  ["timeseries", "Time since the source answered", perCatalog("last_successful_poll_age_seconds"), "{{catalog}}", "s"],
  ["timeseries", "Failures an hour", "sum by (reason) (increase(catalog_unpacker_failures_total[1h]))", "{{reason}}"],
  ["timeseries", "Requests", "sum by (code) (rate(catalog_unpacker_http_requests_total[5m]))", "{{code}}", "reqps"],
  ["timeseries", "Time to unpack, 95th percentile", quantile("unpack_duration_seconds", "le"), "unpack", "s"],
  ["timeseries", "Stored", "catalog_unpacker_store_bytes", "{{pod}}", "bytes"],
];

export function dashboardManifest() {
  const panels = PANELS.map(([type, title, expr, legendFormat, unit = "none"], index) => {
    const row = Math.floor(index / 3);
    return {
      id: index + 1,
      type,
      title,
      datasource: { type: "prometheus", uid: "$datasource" },
      gridPos: { x: (index % 3) * 8, y: row && 8 * row - 4, w: 8, h: row ? 8 : 4 },
      fieldConfig: { defaults: { unit } },
      targets: [{ refId: "A", expr, legendFormat }],
    };
  });
  const dashboard = {
    uid: "catalog-unpacker",
    title: "catalog-unpacker",
    schemaVersion: 39,
    time: { from: "now-24h", to: "now" },
    templating: { list: [{ name: "datasource", type: "datasource", query: "prometheus" }] },
    panels,
  };
  const metadata = {
    name: "catalog-unpacker-dashboard",
    namespace: "catalog-system",
    labels: { grafana_dashboard: "1" },
  };
  const data = { "catalog-unpacker.json": JSON.stringify(dashboard) };
  return dump({ apiVersion: "v1", kind: "ConfigMap", metadata, data }, { lineWidth: -1 });
}
