# On top of values-cluster.yaml. Both regions have the same slots, hosts and Secret.
#
# Every connection from west to east:
#   Cassandra nodes  -> every Cassandra node   7000   replication and gossip
#   Ginnel pods      -> every Cassandra node   9042   writes to keys whose home is east, and reads of its newest links
#   Ginnel pods      -> every Kafka broker     9094   link events, which keep west's caches current
# Redis and Ginnel's own ports never cross regions.
region: west
slots: east=0-127,west=128-255
cassandra:
  addresses: [ginnel-west-service.cassandra:9042]
  remote: {east: [10.1.0.11:9042, 10.1.0.12:9042, 10.1.0.13:9042]}
  username: ginnel
redis:
  addresses: [redis.redis:6379]
kafka:
  addresses: [ginnel-kafka-bootstrap.kafka:9092]
  remote: {east: [kafka.east.example.org:9094]}
