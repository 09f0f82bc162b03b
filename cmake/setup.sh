# Part of ./dev: installs what a command lacks.
# shellcheck shell=bash disable=SC2034,SC2154  # ./dev uses these lists, and sets `cache`.

build_packages=(
  g++ cmake ninja-build ccache mold pkg-config
  libboost-dev libboost-program-options-dev libcpp-httplib-dev libcurl4-openssl-dev libfmt-dev
  libre2-dev libsimdjson-dev libspdlog-dev libssl-dev libtomlplusplus-dev libyaml-dev nlohmann-json3-dev
  prometheus-cpp-dev
)
test_packages=(libgmock-dev libgtest-dev librapidcheck-dev openssl python3 zsh)
browser_packages=(chromium chromium-driver fonts-dejavu-core)
image_packages=(buildah ca-certificates)
package_packages=(dpkg-dev file)
debian_release=$(grep -qs '^ID=debian$' /etc/os-release && sed -n 's/^VERSION_ID="\(.*\)"$/\1/p' /etc/os-release) || true
# This buildah looks for its network helper even where it runs no container.
[[ $debian_release != 13 ]] || image_packages+=(netavark)
clang_version=$([[ $debian_release == 13 ]] && echo 19 || echo 16)
sdk_test_packages=("clang-$clang_version" git "libc++-$clang_version-dev" "libc++abi-$clang_version-dev" make)
clang_packages=("clang-$clang_version" "libclang-rt-$clang_version-dev")
lint_packages=(clang-format-16 clang-tidy-22 clang-tools-22 git shellcheck)

kubernetes_version=1.34
helm_version=4
ruff_version=0.17.8
mypy_version=2.5.0
python_tools=$cache/lint-ruff$ruff_version-mypy$mypy_version

# Prints lines that must not drown in a build's output.
shout() {
  local rule
  rule=$(printf '=%.0s' {1..100})
  printf '%s\n' "" "$rule" "$@" "$rule" "" >&2
}

die() {
  printf 'dev: %s\n' "$1" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "there is no sudo; run this as root, then try again: $*"
  fi
}

is_known_debian() { [[ $debian_release == 1[23] ]]; }

missing_packages() {
  local package installed
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
  for package; do
    grep -qxF "installed $package" <<<"$installed" || echo "$package"
  done
}

install_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)); then
    return
  elif ! is_known_debian; then
    shout "./dev installs packages on Debian 12 and 13 only. It goes on, and needs your system's equivalents of:" \
      "${missing[*]}"
    return
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 || true # One broken source need not stop the others.
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    die "cannot install ${missing[*]}"
}

install_etcd() {
  if lab_finds etcd || [[ -z $(missing_packages etcd-server) ]]; then return; fi
  install_packages etcd-server
  if is_known_debian; then
    # The package starts a system service. The lab runs its own etcd and wants only the program.
    as_root invoke-rc.d etcd stop >&2 || die "cannot stop the etcd service that etcd-server started"
    as_root update-rc.d etcd disable >&2 || die "cannot disable the etcd service"
  fi
}

# Whether the lab's own search finds all these programs.
lab_finds() {
  PYTHONPATH=tests python3 -c 'import sys, lab.programs; [*map(lab.programs.find, sys.argv[1:])]' "$@" 2>/dev/null
}

# install_lab [PROGRAM...]: the control plane, and further Kubernetes programs. Fails loudly if it cannot.
install_lab() {
  local programs=(kube-apiserver kubectl "$@")
  install_packages openssl python3
  install_etcd
  if ! lab_finds "${programs[@]}" && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$cache/kube" --override-channels --channel conda-forge \
      "kubernetes-server=$kubernetes_version" "kubernetes-client=$kubernetes_version" >&2 || true
  fi
  lab_finds etcd "${programs[@]}" && return
  shout "Nothing that needs a real API server can run without these programs:" \
    "etcd, and from Kubernetes $kubernetes_version ${programs[*]}" \
    "Put them on PATH or in the folder that KUBEBUILDER_ASSETS names," \
    "or install micromamba, with which ./dev gets Kubernetes from conda-forge."
  return 1
}

install_helm() {
  if ! lab_finds helm && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$cache/helm" --override-channels --channel conda-forge \
      "kubernetes-helm=$helm_version" >&2 || true
  fi
  lab_finds helm || shout "The chart, and Scoria under the chart's role, cannot be tested without helm." \
    "Put it on PATH, or install micromamba, with which ./dev gets it from conda-forge."
}

# The package is only unpacked, since to install it would start a system service that listens on every address.
install_prometheus() {
  if ! lab_finds prometheus promtool && is_known_debian; then
    local folder=$cache/prometheus packages=(prometheus) package
    [[ $debian_release == 12 ]] || packages+=(promtool)
    echo "Unpacking Debian's prometheus in $folder" >&2
    mkdir -p "$folder"
    as_root apt-get update -qq >&2 || true
    for package in "${packages[@]}"; do
      (cd "$folder" && apt-get download -qq "$package" && dpkg-deb --extract "$package"_*.deb .) >&2 || true
    done
    rm -f "$folder"/*.deb
  fi
  lab_finds prometheus promtool || shout "The plugin usage, the dashboard and the alerts cannot be tested without" \
    "prometheus and promtool. Put them on PATH."
}

# The SDK's examples build with Debian's Go and Rust, or with any newer ones that are on PATH.
install_go_and_rust() {
  command -v go >/dev/null || install_packages golang-go
  command -v cargo >/dev/null || install_packages cargo rustc
}

install_python_tools() {
  [[ -x $python_tools/bin/ruff && -x $python_tools/bin/mypy ]] && return
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  echo "Installing ruff $ruff_version and mypy $mypy_version in $python_tools" >&2
  python3 -m venv --clear "$python_tools"
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check "ruff==$ruff_version" "mypy==$mypy_version" >&2
}
