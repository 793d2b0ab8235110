apiVersion: v2
name: ginnel
description: A URL shortener, as one pod on SQLite or as five services on Cassandra, Redis and Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
