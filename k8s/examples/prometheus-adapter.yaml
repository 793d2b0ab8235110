# Values for the prometheus-adapter chart, which give the HPAs requestsPerSecond and consumerLag.
rules:
  custom:
    - seriesQuery: '{__name__=~"ginnel_(redirect|http)_requests_total",namespace!="",pod!=""}'
      resources:
        overrides: {namespace: {resource: namespace}, pod: {resource: pod}}
      name: {matches: "^(.*)_total$", as: "${1}_per_second"}
      metricsQuery: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[2m]))
  external:
    # Every member reports its group's whole lag.
    - seriesQuery: ginnel_kafka_consumer_lag
      resources:
        overrides: {namespace: {resource: namespace}}
      metricsQuery: max(<<.Series>>{<<.LabelMatchers>>})
