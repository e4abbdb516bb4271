# Alerts about wardcast itself. Route them by some other way than wardcast.
# They expect the scrape job to be named wardcast.
groups:
  - name: wardcast
    rules:
      - alert: WardcastDown
        expr: absent(up{job="wardcast"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No wardcast process answers, so no patient is being watched. Tell the wards.

      - alert: WardcastNotPaging
        expr: max(wardcast_ready) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No event would page, so no patient is being watched. Tell the wards, and check NATS and the service's log.

      - alert: WardcastProcessNotReady
        expr: wardcast_ready == 0 and on () max(wardcast_ready) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An event sent to {{ $labels.instance }} would not page.

      - alert: WardcastProcessDown
        expr: up{job="wardcast"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: WardcastNoEvents
        expr: sum(rate(wardcast_events_processed_total[30m])) == 0 and max(wardcast_open_stays) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Patients are in beds, but no event has been processed for half an hour.

      - alert: WardcastSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(wardcast_processing_delay_seconds_bucket[5m]))) > 10
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Events wait {{ $value | humanizeDuration }} for their alerts.

      - alert: WardcastRouterBehind
        expr: max(wardcast_backlog_messages{stage="router"}) > 1000
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} messages from producers have not been read."

      - alert: WardcastPagesWaiting
        expr: max by (channel) (wardcast_unsent_notices) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} has had notices waiting for five minutes.

      - alert: WardcastPagesFailed
        # The counter appears with its first failure, which increase() alone would miss.
        expr: |
          sum by (channel) (
            increase(wardcast_deliveries_total{state="failed"}[15m]) > 0
            or wardcast_deliveries_total{state="failed"} unless wardcast_deliveries_total{state="failed"} offset 15m
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} has given up on a notice.

      - alert: WardcastStoreDown
        expr: max(wardcast_store_up) == 0 and max(wardcast_ready) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The store does not answer. Paging goes on, and history waits in the log.

      - alert: WardcastStoreBehind
        expr: max(wardcast_backlog_messages{stage="store"}) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages have not reached the store."

      - alert: WardcastRestarting
        expr: sum by (duty) (increase(wardcast_restarts_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.duty }} keeps failing. The service's log says why.

      - alert: WardcastRejecting
        expr: sum(rate(wardcast_rejections_total[15m])) > 0.05 * sum(rate(wardcast_events_processed_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than one input in twenty is being set aside. See the Feeds page.
