cluster_name: "ginnel-@NAME@"
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: GossipingPropertyFileSnitch
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: "@SEEDS@"
listen_address: "@HOST@"
rpc_address: "@HOST@"
start_native_transport: true
num_tokens: 1
initial_token: "@TOKEN@"
auto_bootstrap: false
auto_snapshot: false
paxos_variant: v2
# It adds minutes to a rebuild, and a new datacenter has no part in the others' LOCAL_SERIAL writes.
skip_paxos_repair_on_topology_change: true
commitlog_total_space: 256MiB
