# shellcheck shell=bash
# What the scripts in this folder share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
cmake_options=()

build_packages=(g++ cmake ninja-build libarchive-dev libboost-dev libcli11-dev libcrypt-dev
  libcsv-dev libcurl4-openssl-dev libfcgi-dev libfmt-dev libhowardhinnant-date-dev
  libkainjow-mustache-dev libmysqlcppconn-dev libpugixml-dev libspdlog-dev libssl-dev
  liburiparser-dev nettle-dev nlohmann-json3-dev tzdata zlib1g-dev)
server_packages=(mariadb-server-core mariadb-client nginx lego)
# shellcheck disable=SC2034 # For the scripts that source this.
galera_packages=(mariadb-server galera-4 rsync iproute2)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs what building and serving need, and the Debian packages given, where they are missing.
install_packages() {
  local package missing=()
  for package in "${build_packages[@]}" "${server_packages[@]}" "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2

  # Debian starts these as system services. We run our own copies, so the new ones are turned off.
  [[ -d /run/systemd/system ]] || return 0
  for package in "${missing[@]}"; do
    if [[ $package == nginx || $package == boinc-client || $package == prometheus ]]; then
      as_root systemctl disable --now "$package" >&2
    elif [[ $package == mariadb-server ]]; then
      as_root systemctl disable --now mariadb >&2
    fi
  done
}

# use_sanitizers NAME LIST: from here on, build in build-NAME with clang and those sanitizers.
use_sanitizers() {
  install_packages clang-19 libclang-rt-19-dev
  build=$root/build-$1
  cmake_options=(-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Sanitized
    "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only -fsanitize=$2 -fno-sanitize-recover=all \
-D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations")
}

build_targets() {
  local generator=()
  [[ -e $build/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S "$root" -B "$build" "${generator[@]}" "${cmake_options[@]}" --log-level=ERROR >/dev/null
  cmake --build "$build" --parallel "$(nproc)" --target "$@" >&2
}
