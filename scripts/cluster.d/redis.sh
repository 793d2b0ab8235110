# shellcheck shell=bash
# Redis nodes: alone, in a Redis Cluster, or as a master and a replica under a Sentinel.

readonly sentinel_master=ginnel
readonly max_lag_seconds=15 # Sentinel won't promote a replica cut off for ten times down-after-milliseconds

redis_cli() { in_region "${region_of[$1]}" timeout 10 redis-cli -h "${host_of[$1]}" -p "${port_of[$1]}" "${@:2}"; }

# redis_says NODE PATTERN COMMAND... succeeds if the reply matches.
redis_says() { [[ $(redis_cli "$1" "${@:3}" 2>&1) =~ $2 ]]; }

# master_of GROUP prints the node that the group's Sentinel last chose. Its file says so even while it is stopped.
master_of() {
  if grep -qs "^sentinel monitor .* ${port_of[$1-2]} 1$" "$state/nodes/$1-watcher/sentinel.conf"; then
    echo "$1-2"
  else
    echo "$1-1"
  fi
}

redis_launch() {
  local group=${1%-*} master
  {
    render redis.conf "HOST=${host_of[$1]}" "PORT=${port_of[$1]}"
    [[ $secure == false ]] || render redis-secure.conf "PORT=${port_of[$1]}" "PASSWORD=$password"
    if [[ ${server_of[$1]} == redis-cluster ]]; then
      printf 'cluster-enabled yes\ncluster-announce-ip %s\n' "${host_of[$1]}"
    elif [[ -n ${kind_of[$group-watcher]-} ]]; then
      master=$(master_of "$group")
      [[ $master == "$1" ]] || echo "replicaof ${host_of[$master]} ${port_of[$master]}"
    fi
  } >"$state/nodes/$1/redis.conf"
  spawn "$1" redis-server ./redis.conf
}

redis_ready() {
  logged "$1" 'Ready to accept connections' || return 1
  if [[ ${server_of[$1]} == redis-cluster && -f $state/redis-cluster-joined ]]; then
    logged "$1" 'Cluster state changed: ok'
  fi
}

sentinel_launch() {
  local conf=$state/nodes/$1/sentinel.conf
  # Sentinel keeps its state in this file.
  [[ -f $conf ]] || render sentinel.conf "HOST=${host_of[$1]}" "PORT=${port_of[$1]}" \
    "MASTER=$sentinel_master" "MASTER_PORT=${port_of[${1%-*}-1]}" >"$conf"
  spawn "$1" redis-server ./sentinel.conf --sentinel
}

sentinel_ready() { logged "$1" '+monitor master'; }

join_redis_cluster() {
  [[ -n ${kind_of[redis-cluster-1]-} && ! -f $state/redis-cluster-joined ]] || return 0
  local node members=()
  select_nodes redis-cluster
  for node in "${selected[@]}"; do members+=("$(endpoint "$node")"); done
  timeout "$ready_seconds" redis-cli --cluster create "${members[@]}" --cluster-yes >"$state/redis-cluster.log" 2>&1 ||
    die "couldn't form the Redis Cluster; see $state/redis-cluster.log"
  touch "$state/redis-cluster-joined"
  for node in "${selected[@]}"; do await "$ready_seconds" "$node to join" is_ready "$node"; done
}

is_master() { [[ $(master_of "${1%-*}") == "$1" ]]; }

# failover REGION [SECONDS] cuts replication, lets the master take writes for SECONDS more, and kills it.
# Sentinel promotes the stale replica, and the old master comes back as its replica.
failover() {
  check_region "${1-}"
  local group=$1-redis lag=${2:-2} master replica
  [[ $1 != local ]] || group=redis-sentinel
  [[ -n ${kind_of[$group-watcher]-} ]] || die "a --secure cluster has no Redis replica"
  if [[ ! $lag =~ ^[0-9]{1,2}$ ]] || ((10#$lag > max_lag_seconds)); then
    die "SECONDS must be a whole number from 0 to $max_lag_seconds"
  fi
  master=$(master_of "$group") replica=$group-1
  [[ $master != "$replica" ]] || replica=$group-2

  await 60 "$replica to catch up" redis_says "$replica" master_link_status:up info replication
  await 60 "Sentinel to find $replica" \
    redis_says "$group-watcher" 'master-link-status.ok' sentinel replicas "$sentinel_master"
  # The master has no password, so a replica that offers one can't connect again.
  redis_cli "$replica" config set masterauth cut >/dev/null
  redis_cli "$replica" client kill type master >/dev/null
  say "replication to $replica is cut"
  sleep "$lag"
  end_nodes KILL "$master"
  await 120 "Sentinel to promote $replica" is_master "$replica"
  redis_cli "$replica" config set masterauth '' >/dev/null
  say "$replica is the master"
  start_nodes "$master"
}
