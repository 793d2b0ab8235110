# For the Strimzi operator, once in each region. `ginnel migrate` makes the topics.
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata: {name: nodes, namespace: kafka, labels: {strimzi.io/cluster: ginnel}}
spec:
  replicas: 3
  roles: [controller, broker]
  storage: {type: persistent-claim, size: 500Gi}
---
apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: ginnel, namespace: kafka}
spec:
  kafka:
    listeners:
      - {name: inside, port: 9092, type: internal, tls: false}
      # For the other region. It has no password, so keep it on a private network.
      - name: regions
        port: 9094
        type: loadbalancer
        tls: false
        configuration: {loadBalancerSourceRanges: [10.0.0.0/8]}
    config:
      min.insync.replicas: 2
      offsets.topic.replication.factor: 3
