rule_files: [../prometheus-rules.yml]
tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="wardcast", instance="a"}', values: 1x60}
      - {series: wardcast_events_processed_total, values: 0+1000x60}
      - {series: wardcast_open_stays, values: 100x60}
      - {series: wardcast_store_up, values: 1x60}
      - {series: wardcast_ready, values: 1x60}
      - {series: 'wardcast_processing_delay_seconds_bucket{le="0.5"}', values: 0+100x60}
      - {series: 'wardcast_processing_delay_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'wardcast_backlog_messages{stage="router"}', values: 3x60}
      - {series: 'wardcast_backlog_messages{stage="store"}', values: 50x60}
      - {series: 'wardcast_unsent_notices{channel="pager"}', values: 0x57 1 1 1}
      - {series: 'wardcast_deliveries_total{channel="pager", state="failed"}', values: 2x60}
      - {series: 'wardcast_restarts_total{duty="worker"}', values: 3x60}
      - {series: 'wardcast_rejections_total{cause="implausible"}', values: 0+2x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="wardcast", instance="a"}', values: 0x60}
      - {series: wardcast_events_processed_total, values: 500x60}
      - {series: wardcast_open_stays, values: 100x60}
      - {series: wardcast_store_up, values: 0x60}
      - {series: 'wardcast_ready{instance="a"}', values: 0x60}
      - {series: 'wardcast_ready{instance="b"}', values: 1x60}
      - {series: 'wardcast_processing_delay_seconds_bucket{le="32"}', values: 0+100x60}
      - {series: 'wardcast_processing_delay_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'wardcast_backlog_messages{stage="router"}', values: 5000x60}
      - {series: 'wardcast_backlog_messages{stage="store"}', values: 50000x60}
      - {series: 'wardcast_unsent_notices{channel="pager"}', values: 1x60}
      - {series: 'wardcast_deliveries_total{channel="pager", state="failed"}', values: _x55 1x5}
      - {series: 'wardcast_restarts_total{duty="worker"}', values: 0+5x60}
      - {series: 'wardcast_rejections_total{cause="unmapped"}', values: 0+2x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: "{}", value: 12}]

  - name: with NATS down the alarm is critical, and nothing says that paging goes on
    interval: 1m
    input_series:
      - {series: 'up{job="wardcast", instance="a"}', values: 1x10}
      - {series: wardcast_store_up, values: 0x10}
      - {series: wardcast_ready, values: 0x10}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples: [{labels: 'ALERTS{alertname="WardcastNotPaging", alertstate="firing", severity="critical"}', value: 1}]
