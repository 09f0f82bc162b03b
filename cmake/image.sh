#!/usr/bin/env bash
# image.sh BUILD-FOLDER OUTPUT-FOLDER: makes the container image from a finished build. `./dev image` runs it.
set -euo pipefail
shopt -s inherit_errexit
umask 022

(($# == 2)) || { echo "Usage: $0 BUILD-FOLDER OUTPUT-FOLDER" >&2 && exit 2; }
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath "$1")
output=$(realpath -m "$2")
root=$output/context/root
buildah=(buildah --root "$output/storage" --runroot "$output/run" --storage-driver vfs)

# No binary names these. glibc before 2.34 loads the first two to look up host names, and a vendor's plugin that
# was built on such a system asks for the others.
glibc_parts=(libnss_dns.so.2 libnss_files.so.2 libdl.so.2 libpthread.so.0 librt.so.1)
# Their code is compiled in.
headers=(/usr/include/boost/dll.hpp /usr/include/nlohmann/json.hpp)

die() {
  printf 'image: %s\n' "$1" >&2
  exit 1
}

# put FILE PLACE: copies a file, or what it links to, into the image.
put() { install -D -m "$(stat -L -c %a "$1")" "$1" "$root$2"; }

add_scoria() {
  local stage=$output/stage
  cmake --install "$build" --prefix "$stage" --strip >/dev/null
  cmake --install "$build" --prefix "$root/usr" --strip --component image >/dev/null
  (cd "$stage" && cp -R --parents bin/scoria lib/scoria share/scoria/conf/*.toml "$root/usr")
  rm -r "$stage"
}

# Prints the path of each library that these files need, the dynamic linker included.
libraries_of() {
  local listing
  listing=$(ldd "$@")
  if grep 'not found' <<<"$listing" >&2; then die "a library is missing"; fi
  sed -n 's|^\t\(.* => \)\?\(/.*\) (0x[0-9a-f]*)$|\2|p' <<<"$listing" | sort -u
}

# Fills the array `bundled`. All go beside libc, where the dynamic linker looks without a cache.
add_libraries() {
  local binaries listing linker folder library
  mapfile -t binaries < <(find "$root/usr/bin" "$root/usr/lib/scoria" -type f)
  linker=$(LC_ALL=C readelf --program-headers "$root/usr/bin/scoria" | sed -n 's/.*interpreter: \(.*\)]$/\1/p')
  folder=$(dirname "$(libraries_of "$root/usr/bin/scoria" | grep '/libc\.so')")
  listing=$(libraries_of "${binaries[@]}" "${glibc_parts[@]/#/$folder/}")
  mapfile -t bundled <<<"$listing"
  bundled+=("${glibc_parts[@]/#/$folder/}")
  for library in "${bundled[@]}"; do
    if [[ $library == "$linker" ]]; then put "$library" "$linker"; else put "$library" "$folder/${library##*/}"; fi
  done
}

add_settings() {
  mkdir -p "$root/etc/ssl/certs"
  # The public authorities only. This machine's own bundle may trust others.
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
  put /etc/os-release /etc/os-release
}

# dpkg knows a file by one of its paths, with or without /usr.
package_of() {
  local file owners
  file=$(realpath "$1")
  owners=$(dpkg-query --search "$file" "${file#/usr}" 2>/dev/null) || true
  [[ -n $owners ]] || die "$1 is not from a Debian package, so its licence is unknown"
  grep -v '^diversion ' <<<"$owners" | sed -n '1s/: .*//p'
}

# Each package's licence, and its version where vulnerability scanners look for it.
add_licences() {
  local file package packages
  packages=$(for file in "${bundled[@]}" "${headers[@]}"; do package_of "$file"; done | sort -u)
  mkdir -p "$root/var/lib/dpkg/status.d"
  for package in $packages ca-certificates; do
    put "/usr/share/doc/${package%:*}/copyright" "/usr/share/doc/${package%:*}/copyright"
    dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/${package%:*}"
  done
  cp -R /usr/share/common-licenses "$root/usr/share"
}

command -v dpkg-query >/dev/null || die "the image takes its libraries and their licences from Debian's packages"
if [[ -d $output/storage ]]; then "${buildah[@]}" rmi --all --force >/dev/null; fi
rm -rf "$output/context" "$output/stage"
mkdir -p "$root/usr"
add_scoria
add_libraries
add_settings
add_licences
chmod -R u=rwX,go=rX "$root"

read -r _ version _ < <("$build/bin/scoria" --version)
image=scoria:$version
archive=$output/scoria.tar
"${buildah[@]}" build --quiet --isolation chroot --format oci --build-arg "VERSION=$version" --tag "$image" \
  --file "$checkout/conf/Containerfile" "$output/context" >/dev/null
rm -f "$archive"
"${buildah[@]}" push --quiet "$image" "oci-archive:$archive:$image"

cat <<END
Made $image for $(dpkg --print-architecture): $(du -sm "$root" | cut -f1) MiB, and $(du -m "$archive" | cut -f1) MiB as an OCI archive.
  $archive
To push it:
  $(printf '%q ' "${buildah[@]}")push $image docker://REGISTRY/$image
END
