# Example rules for Prometheus. They expect a scrape job named searchd.
groups:
  - name: searchd
    rules:
      - alert: SearchdDown
        expr: up{job="searchd"} == 0
        for: 2m
        annotations:
          summary: The server does not answer, or refuses the scraper's key.
      - alert: SearchdFailing
        expr: >
          sum by (instance) (rate(searchd_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(searchd_requests_total[5m])) > 0.01
        for: 10m
        annotations:
          summary: Over 1% of requests fail. The log has the causes.
      - alert: SearchdShedding
        expr: sum by (instance) (rate(searchd_requests_total{status="429"}[5m])) > 1
        for: 10m
        annotations:
          summary: Requests are refused for overload, or by a key's rate limit.
      - alert: SearchdSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le)
          (rate(searchd_request_seconds_bucket{route="POST /v1/{scope}/search"}[5m]))) > 0.5
        for: 15m
        annotations:
          summary: One search in a hundred takes over half a second.
      - alert: SearchdCommitsFailing
        expr: rate(searchd_commit_failures_total[5m]) > 0
        for: 10m
        annotations:
          summary: Commits fail. Check the storage, and for a second writer.
      - alert: SearchdUpkeepFailing
        expr: rate(searchd_upkeep_failures_total[15m]) > 0
        for: 30m
        annotations:
          summary: Merges, erasures or collections keep failing.
      - alert: SearchdErasureOverdue
        expr: searchd_erasure_lag_seconds > 0
        for: 5m
        annotations:
          summary: Deleted data is still stored after its deadline.
      - alert: SearchdCacheThrashing
        expr: increase(searchd_cache_rehydrations_total[1h]) > 10
        annotations:
          summary: Evicted scopes are soon downloaded again. Raise cache.budget.
      - alert: SearchdPluginFailing
        expr: rate(searchd_plugin_failures_total[5m]) / rate(searchd_plugin_call_seconds_count[5m]) > 0.05
        for: 10m
        annotations:
          summary: Over 5% of a plugin's calls fail.
      - alert: SearchdFeedDegraded
        expr: searchd_feed_degraded == 1
        for: 10m
        annotations:
          summary: A feed may have missed notifications. Check its journal.
      - alert: SearchdFeedBehind
        expr: searchd_feed_waiting_partitions > 100
        for: 15m
        annotations:
          summary: A feed's partitions change faster than they are indexed.
