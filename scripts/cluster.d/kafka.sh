# shellcheck shell=bash
# Kafka nodes: each is a cluster of its own, one broker that is also the KRaft controller.

kafka_launch() {
  local dir=$state/nodes/$1 protocol=PLAINTEXT users=()
  local jvm=("$java" -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError
    -Djava.net.preferIPv4Stack=true -Dorg.slf4j.simpleLogger.showDateTime=true
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS" -cp "$(jar_dir kafka)/*")
  if [[ $secure == true ]]; then
    protocol=SASL_SSL
    users=(--add-scram "SCRAM-SHA-256=[name=ginnel,password=$password]"
      --add-scram "SCRAM-SHA-512=[name=ginnel,password=$password]")
  fi
  {
    render kafka.properties "HOST=${host_of[$1]}" "PROTOCOL=$protocol"
    [[ $secure == false ]] || render kafka-secure.properties "PASSWORD=$password"
  } >"$dir/kafka.properties"

  if [[ ! -f $dir/data/meta.properties ]]; then
    (cd "$dir" && "${jvm[@]}" kafka.tools.StorageTool format --config kafka.properties \
      --cluster-id "$(random_hex 11)" "${users[@]}") >"$dir/format.log" 2>&1 ||
      die "couldn't format the storage of $1; see $dir/format.log"
  fi
  spawn "$1" "${jvm[@]}" kafka.Kafka kafka.properties
}

kafka_ready() { logged "$1" 'Kafka Server started'; }
