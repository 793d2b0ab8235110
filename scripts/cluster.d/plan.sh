# shellcheck shell=bash
# What a cluster consists of: its options, secrets, nodes and their addresses.

readonly network_count=250 # a cluster's number is one byte of its addresses
readonly spare_host=100    # each region's address for Ginnel itself

declare -a regions nodes selected
declare -A kind_of server_of region_of host_of port_of

random_hex() { od -An -v -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

# claim_network prints a number that no other cluster of this user has, in any checkout.
# The search starts from the state's path, so a cluster usually gets the same addresses again.
claim_network() (
  mkdir -p "$cache/networks"
  exec 8>"$cache/networks.lock"
  flock 8
  read -r first _ < <(cksum <<<"$state")
  for ((i = 0; i < network_count; i++)); do
    number=$(((first + i) % network_count + 1))
    claim=$cache/networks/$number
    if [[ ! -e $claim || $claim -ef $state ]]; then
      ln -sfn "$state" "$claim"
      echo "$number"
      return
    fi
  done
  die "all $network_count networks belong to other clusters; see $cache/networks"
)

# write_plan REGIONS SECURE records the choices that last until `down`.
write_plan() {
  mkdir -p "$state"
  chmod 700 "$state"
  network=$(claim_network)
  secret=$(random_hex 32) password=$(random_hex 16)
  [[ $2 == false ]] || write_certificates
  echo "$1 $2 $network $secret $password" >"$state/plan.partial"
  mv "$state/plan.partial" "$state/plan"
}

load_plan() {
  [[ -f $state/plan ]] || die "there is no cluster '$name'; start it with: scripts/cluster up --name $name"
  local count
  read -r count secure network secret password <"$state/plan"
  if ((count == 1)); then plan_one_region; else plan_two_regions; fi
}

plan_one_region() {
  regions=(local)
  add_node cassandra cassandra cassandra local 1 9042
  add_node kafka kafka kafka local 1 9092
  add_node redis redis redis local 1 6379
  [[ $secure == false ]] || return 0
  local i
  for i in 1 2 3; do add_node "redis-cluster-$i" redis redis-cluster local 1 $((6390 + i)); done
  add_sentinel_group redis-sentinel redis-sentinel local
}

plan_two_regions() {
  regions=(east west)
  local region i
  for region in "${regions[@]}"; do
    for i in 1 2 3; do add_node "$region-cassandra-$i" cassandra cassandra "$region" $((10 + i)) 9042; done
    add_node "$region-kafka" kafka kafka "$region" 30 9092
    add_sentinel_group "$region-redis" redis "$region"
  done
}

# add_sentinel_group PREFIX SERVER REGION adds a master, its replica and the Sentinel that watches them.
add_sentinel_group() {
  add_node "$1-1" redis "$2" "$3" 20 6381
  add_node "$1-2" redis "$2" "$3" 20 6382
  add_node "$1-watcher" sentinel "$2" "$3" 20 26379
}

# add_node NODE KIND SERVER REGION HOST PORT. KIND picks the functions KIND_launch and KIND_ready.
add_node() {
  nodes+=("$1")
  kind_of[$1]=$2 server_of[$1]=$3 region_of[$1]=$4 port_of[$1]=$6
  host_of[$1]=$(host_address "$4" "$5")
}

# host_address REGION HOST. Two regions take the halves of a /24 in the range reserved for benchmarks (RFC 2544).
host_address() {
  case $1 in
    local) echo "127.77.$network.$2" ;;
    east) echo "198.18.$network.$2" ;;
    west) echo "198.18.$network.$((128 + $2))" ;;
  esac
}

endpoint() { echo "${host_of[$1]}:${port_of[$1]}"; }

# endpoints SERVER [PREFIX] prints the addresses of the server's nodes, with commas between.
endpoints() {
  local node list=
  select_nodes "$1"
  for node in "${selected[@]}"; do list+=,${2-}$(endpoint "$node"); done
  echo "${list#,}"
}

# select_nodes SERVER sets `selected` to the nodes that a node's, server's or region's name stands for.
select_nodes() {
  local node
  selected=()
  for node in "${nodes[@]}"; do
    case $1 in
      "$node" | "${server_of[$node]}" | "${region_of[$node]}" | "${region_of[$node]}-${server_of[$node]}")
        selected+=("$node")
        ;;
    esac
  done
  ((${#selected[@]})) || die "'$name' has no server, region or node '$1'; its nodes are: ${nodes[*]}"
}

check_region() {
  local region
  for region in "${regions[@]}"; do [[ $region != "$1" ]] || return 0; done
  die "'$name' has no region '$1'; it has: ${regions[*]}"
}

other_region() { if [[ $1 == east ]]; then echo west; else echo east; fi; }
