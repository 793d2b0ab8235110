# One Cassandra, Redis and Kafka for a Ginnel that runs on the host. This starts them and prints its settings:
#   docker compose -f scripts/compose.yaml run --rm -T settings
# The servers have no passwords, so their ports are published on loopback only.
name: ginnel

services:
  cassandra:
    image: cassandra:5.0
    ports: ["127.0.0.1:9042:9042"]
    environment:
      CASSANDRA_CLUSTER_NAME: ginnel
      CASSANDRA_ENDPOINT_SNITCH: GossipingPropertyFileSnitch
      CASSANDRA_DC: local
      CASSANDRA_BROADCAST_RPC_ADDRESS: 127.0.0.1
      MAX_HEAP_SIZE: 1G
    volumes: ["cassandra:/var/lib/cassandra"]
    healthcheck:
      test: [CMD, cqlsh, -e, "SELECT release_version FROM system.local"]
      interval: 5s
      timeout: 20s
      retries: 60

  redis:
    image: redis:7.2
    ports: ["127.0.0.1:6379:6379"]
    command: [redis-server, --maxmemory, 512mb, --maxmemory-policy, volatile-lru, --appendonly, "yes"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.3.2
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "127.0.0.1:9092", --list]
      interval: 5s
      timeout: 20s
      retries: 60

  # The secret is made once, and lasts as long as the servers' data.
  settings:
    image: redis:7.2 # for its shell
    profiles: [settings]
    depends_on:
      cassandra: { condition: service_healthy }
      redis: { condition: service_healthy }
      kafka: { condition: service_healthy }
    volumes: ["settings:/data"]
    entrypoint: [sh, -ec]
    command:
      - |
        [ -s /data/secret ] || od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' >/data/secret
        cat <<EOF
        GINNEL_REGION=local
        GINNEL_SECRET=$$(cat /data/secret)
        GINNEL_POOL_TARGET=20000
        GINNEL_CASSANDRA_HOSTS=127.0.0.1:9042
        GINNEL_KAFKA_BROKERS=127.0.0.1:9092
        GINNEL_KAFKA_REPLICATION=1
        GINNEL_KAFKA_PARTITIONS=3
        GINNEL_CASSANDRA_REPLICATION=1
        GINNEL_REDIS_MODE=single
        GINNEL_REDIS_ADDRS=127.0.0.1:6379
        EOF

volumes:
  cassandra:
  redis:
  kafka:
  settings:
