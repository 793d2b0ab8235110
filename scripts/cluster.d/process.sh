# shellcheck shell=bash
# Starting, watching and signalling the servers' processes. Each node runs in its own folder, $state/nodes/NODE.

readonly ready_seconds=420 # six Cassandra nodes starting on two busy cores
readonly exit_seconds=60   # Cassandra flushes its tables on the way out

# render TEMPLATE KEY=VALUE... prints the template with each @KEY@ filled in.
render() {
  local text pair
  text=$(<"$parts/$1")
  for pair in "${@:2}"; do text=${text//"@${pair%%=*}@"/"${pair#*=}"}; done
  printf '%s\n' "$text"
}

# await SECONDS WHAT COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  until "${@:3}"; do
    ((SECONDS < deadline)) || die "gave up after $1 s waiting for $2"
    sleep 0.2
  done
}

# inspect PID sets `run_state` and `birth`, or fails if the process is gone.
# The boot's id and the start time tell a process from a later one with the same pid.
inspect() {
  local stat boot fields
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -r boot </proc/sys/kernel/random/boot_id
  read -ra fields <<<"${stat##*) }"
  run_state=${fields[0]} birth=$boot/${fields[19]}
  # A zombie holds its ports until its last thread has gone.
  [[ $run_state != Z ]] || ((fields[17] > 1))
}

# is_alive NODE sets `pid` if the recorded process still exists.
is_alive() {
  local recorded
  { read -r pid recorded <"$state/nodes/$1/pid"; } 2>/dev/null && inspect "$pid" && [[ $birth == "$recorded" ]]
}

is_gone() { ! is_alive "$1"; }

is_frozen() { is_alive "$1" && [[ $run_state == T ]]; }

node_state() {
  if is_frozen "$1"; then echo frozen; elif is_alive "$1"; then echo running; else echo stopped; fi
}

# An idle Cassandra worker spins on sleeps of a few microseconds, which six nodes on two cores can't afford.
relax_timers() { ((${#regions[@]} == 1)) || { echo 1000000 >/proc/self/timerslack_ns; } 2>/dev/null || true; }

# spawn NODE COMMAND... detaches the command from our session, output and lock, and records its pid.
spawn() {
  local dir=$state/nodes/$1
  enter_region "${region_of[$1]}"
  [[ ! -f $dir/log ]] || cat "$dir/log" >>"$dir/log.earlier"
  : >"$dir/log"
  (cd "$dir" && relax_timers && exec setsid "${enter[@]}" "${@:2}") </dev/null >>"$dir/log" 2>&1 9>&- &
  if inspect $!; then echo "$! $birth" >"$dir/pid"; fi
  disown
}

logged() { grep -qF -- "$2" "$state/nodes/$1/log"; }

is_ready() {
  if is_gone "$1"; then
    tail -n 20 "$state/nodes/$1/log" >&2
    die "$1 exited; its log is $state/nodes/$1/log, and \`down\` stops the other nodes"
  fi
  "${kind_of[$1]}_ready" "$1"
}

# start_nodes NODE... starts those that aren't running, all at once, and waits until each is ready.
start_nodes() {
  local node
  signal_nodes CONT "$@"
  for node; do
    if is_gone "$node"; then
      say "starting $node on $(endpoint "$node")"
      mkdir -p "$state/nodes/$node"
      "${kind_of[$node]}_launch" "$node"
    fi
  done
  for node; do await "$ready_seconds" "$node (see $state/nodes/$node/log)" is_ready "$node"; done
  say "ready after $SECONDS s"
}

# signal_nodes SIGNAL NODE... skips the nodes that aren't running.
signal_nodes() {
  local node
  for node in "${@:2}"; do
    if is_alive "$node"; then kill "-$1" "$pid" || is_gone "$node"; fi
  done
}

freeze_nodes() {
  local node
  for node; do is_alive "$node" || die "$node isn't running"; done
  signal_nodes STOP "$@"
  for node; do await "$exit_seconds" "$node to freeze" is_frozen "$node"; done
}

# end_nodes SIGNAL NODE... returns once the processes are gone, and kills any that outstay exit_seconds.
end_nodes() {
  local node deadline=$((SECONDS + exit_seconds))
  signal_nodes "$@"
  signal_nodes CONT "${@:2}"
  for node in "${@:2}"; do
    while is_alive "$node" && ((SECONDS < deadline)); do sleep 0.1; done
    signal_nodes KILL "$node"
    await "$exit_seconds" "$node to exit" is_gone "$node"
  done
}
