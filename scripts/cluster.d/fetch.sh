# shellcheck shell=bash
# Prerequisites, and the cache of server jars.

# check_prerequisites REGIONS SECURE names everything that is missing at once.
check_prerequisites() {
  local missing=() version
  need() { command -v "$1" >/dev/null || missing+=("$1 (Debian and Ubuntu: apt install $2)"); }

  need "$java" openjdk-17-jre-headless
  if command -v "$java" >/dev/null; then
    version=$("$java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
    [[ $version == 17 ]] || missing+=("Java 17, the one version that both servers run on (found $version; set JAVA_HOME)")
  fi
  [[ -d $(jar_dir cassandra) && -d $(jar_dir kafka) ]] || need mvn maven
  need redis-server redis-server
  need redis-cli redis-tools
  need flock util-linux
  need setsid util-linux
  [[ $2 == false ]] || need openssl openssl
  if (($1 > 1)); then
    need ip iproute2
    need nft nftables
    ((EUID == 0)) || missing+=("root, to make the network namespaces of --regions 2")
  fi
  if ((${#missing[@]})); then
    printf 'cluster: missing %s\n' "${missing[@]}" >&2
    exit 1
  fi
}

# jar_dir SERVER is named after the pom's contents, so a new pin gets a new folder.
jar_dir() {
  local sum
  sum=$(sha256sum <"$parts/$1.pom.xml")
  echo "$cache/$1-${sum:0:12}"
}

# fetch_jars SERVER fills the folder under a lock and renames it into place, so a folder that exists is whole.
fetch_jars() (
  dir=$(jar_dir "$1")
  mkdir -p "$cache"
  exec 8>"$cache/fetch.lock"
  flock 8
  [[ ! -d $dir ]] || return 0
  say "fetching $1 into $dir"
  rm -rf "$dir.partial"
  if ! mvn --batch-mode --strict-checksums --file "$parts/$1.pom.xml" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$dir.partial" >"$cache/fetch.log" 2>&1; then
    tail -n 20 "$cache/fetch.log" >&2
    die "Maven couldn't fetch $1; its output is in $cache/fetch.log"
  fi
  mv "$dir.partial" "$dir"
)
