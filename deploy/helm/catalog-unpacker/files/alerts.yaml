# Copied from deploy/components/monitoring/alerts.yaml by `npm run generate`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  groups:
    - name: catalog-unpacker
      rules:
        - alert: CatalogNotServing
          expr: max by (catalog) (catalog_unpacker_catalog_serving) == 0
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: Readers of catalog {{ $labels.catalog }} get no content. kubectl describe catalog says why.
        - alert: CatalogNotReady
          expr: max by (catalog) (catalog_unpacker_catalog_ready) == 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Catalog {{ $labels.catalog }} is not up to date. kubectl describe catalog says why.
        - alert: CatalogPollOverdue
          expr: >-
            max by (catalog) (catalog_unpacker_last_successful_poll_age_seconds)
            > 3 * max by (catalog) (catalog_unpacker_poll_interval_seconds)
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Catalog {{ $labels.catalog }} has missed three polls.
        - alert: CatalogRevisionHeld
          expr: time() - min by (catalog) (catalog_unpacker_revision_held_since_timestamp_seconds) > 86400
          labels: { severity: warning }
          annotations:
            summary: An update of catalog {{ $labels.catalog }} has awaited approval for a day.
            description: Review it with kubectl catalog diff --catalog {{ $labels.catalog }}
        - alert: CatalogUpdateHarmful
          expr: max by (catalog) (catalog_unpacker_revision_held_harmed_extensions) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: An update of catalog {{ $labels.catalog }} is held because it would harm installed extensions.
            description: Review it with kubectl catalog diff --catalog {{ $labels.catalog }}
        - alert: CatalogRolloutStuck
          expr: max by (catalog) (catalog_unpacker_rollout_stuck_extensions) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Extensions are stuck after an update of catalog {{ $labels.catalog }}.
            description: See OLM's errors with kubectl catalog rollout {{ $labels.catalog }} --no-watch
        - alert: CatalogNotOfferedToOLM
          expr: max by (catalog) (catalog_unpacker_catalog_offered_to_olm) == 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: OLM lacks the served revision of catalog {{ $labels.catalog }}. kubectl describe catalog says why.
        - alert: CatalogdTakeoverUndone
          expr: max(catalog_unpacker_olm_takeover_complete) == 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: catalogd runs or has its Service again, as after an upgrade of OLM. Take over again, or move to olm-mirror.
        - alert: CatalogUnpackerHasNoLeader
          expr: absent(catalog_unpacker_leader == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica holds the lease, so no Catalog is updated and no status can be trusted.
