# Prometheus alert rules. They expect one target for each replica, in jobs whose names start with "palate".
groups:
  - name: palate
    rules:
      - alert: PalateDown
        expr: up{job=~"palate.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer"}
      - alert: PalateErrors
        expr: >-
          sum by (job) (rate(palate_request_seconds_count{status=~"5..", route=~".*/v1/.*"}[5m]))
          / sum by (job) (rate(palate_request_seconds_count{route=~".*/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of the requests to {{ $labels.job }} fail"}
      - alert: PalateFallingBehind
        expr: palate_database_lag_seconds > 120
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} has lost the database, and will soon stop scoring"}
      - alert: PalatePartUnavailable
        expr: palate_unavailable == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.part }} is failing on {{ $labels.instance }}; its log has the cause"}
      - alert: PalateReleaseRefused
        expr: palate_release_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refused the newest version; /readyz has the cause"}
      - alert: PalateImportFailed
        expr: max by (job, table) (palate_import_failed) == 1
        labels: {severity: warning}
        annotations: {summary: "The last import of {{ $labels.table }} for {{ $labels.job }} failed. `palate status` has the cause"}
      - alert: PalateModelOld
        expr: min by (job) (palate_model_age_seconds) > 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.job }} has had no new version for a week. `palate status` says if it is idle, pinned or refused"}
      - alert: PalateSlowLists
        expr: >-
          histogram_quantile(0.99, sum by (job, le)
          (rate(palate_request_seconds_bucket{route=~".*/v1/(recommendations|explanations)"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One in a hundred of {{ $labels.job }}'s lists takes over 250 ms"}
