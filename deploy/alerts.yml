# Prometheus alert rules. They expect one target for each replica, and tell the services apart by
# `job` or by `app`. So give each service a job whose name starts with "palate", or let one job find
# the pods by their annotations and copy their labels, as the usual `kubernetes-pods` job does.
groups:
  - name: palate
    rules:
      - alert: PalateDown
        expr: (up{job=~"palate.*"} or up{app=~"palate-.*"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer"}
      # A pod that is deleted, or never scheduled, leaves no target to be down.
      - alert: PalateServiceGone
        expr: >-
          count by (job, app) (last_over_time(palate_database_lag_seconds[1d]))
          unless count by (job, app) (palate_database_lag_seconds)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ or $labels.app $labels.job }} reports any more"}
      - alert: PalateAbsent
        expr: absent(palate_database_lag_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No replica of either service reports, so no other alert can fire"}
      - alert: PalateErrors
        expr: >-
          sum by (job, app) (rate(palate_request_seconds_count{status=~"5..", route=~".*/v1/.*"}[5m]))
          / sum by (job, app) (rate(palate_request_seconds_count{route=~".*/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of the requests to {{ or $labels.app $labels.job }} fail"}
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
        expr: max by (job, app, table) (palate_import_failed) == 1
        labels: {severity: warning}
        annotations: {summary: "The last import of {{ $labels.table }} for {{ or $labels.app $labels.job }} failed. `palate status` has the cause"}
      - alert: PalateModelOld
        expr: min by (job, app) (palate_model_age_seconds) > 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "{{ or $labels.app $labels.job }} has had no new version for a week. `palate status` says if it is idle, pinned or refused"}
      - alert: PalateSlowLists
        expr: >-
          histogram_quantile(0.99, sum by (job, app, le)
          (rate(palate_request_seconds_bucket{route=~".*/v1/(recommendations|explanations)"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One in a hundred of {{ or $labels.app $labels.job }}'s lists takes over 250 ms"}
