# For the K8ssandra operator. Each datacenter has its region's name, and Reaper schedules the repairs.
apiVersion: k8ssandra.io/v1alpha1
kind: K8ssandraCluster
metadata: {name: ginnel, namespace: cassandra}
spec:
  cassandra:
    serverVersion: 5.0.4
    config:
      jvmOptions: {heapSize: 8Gi}
    storageConfig:
      cassandraDataVolumeClaimSpec:
        storageClassName: fast
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Ti}}
    datacenters:
      - {metadata: {name: east}, size: 3}
      - {metadata: {name: west}, size: 3, k8sContext: west}
  reaper:
    autoScheduling: {enabled: true}
