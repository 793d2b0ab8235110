# On top of values-cluster.yaml. Both regions have the same slots, hosts and Secret.
#
# Every connection from east to west:
#   Cassandra nodes  -> every Cassandra node   7000   replication and gossip
#   Ginnel pods      -> every Cassandra node   9042   writes to keys whose home is west, and reads of its newest links
#   Ginnel pods      -> every Kafka broker     9094   link events, which keep east's caches current
# Redis and Ginnel's own ports never cross regions.
region: east
slots: east=0-127,west=128-255
cassandra:
  addresses: [ginnel-east-service.cassandra:9042]
  remote: {west: [10.2.0.11:9042, 10.2.0.12:9042, 10.2.0.13:9042]}
  username: ginnel
redis:
  addresses: [redis.redis:6379]
kafka:
  addresses: [ginnel-kafka-bootstrap.kafka:9092]
  remote: {west: [kafka.west.example.org:9094]}
