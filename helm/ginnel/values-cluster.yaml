# Five services in one region. Make the Secret first, and put your own addresses and hosts here: see docs/guides/kubernetes.md.
mode: cluster
region: datacenter1

cassandra:
  addresses: [cassandra:9042]
redis:
  addresses: [redis:6379]
kafka:
  addresses: [kafka:9092]

hosts:
  redirect: {name: go.example.org, tls: {clusterIssuer: letsencrypt}}
  api: {name: links.example.org, tls: {clusterIssuer: letsencrypt}}
trustedProxies: [10.0.0.0/8]
ingress:
  enabled: true

networkPolicy:
  enabled: true

monitoring:
  serviceMonitor: {enabled: true}
  rules: {enabled: true}
  dashboards: {enabled: true}
