#!/bin/bash
# usage: unpack_libraries.sh FOLDER PACKAGE...
# Puts the shared libraries of Debian's arm64 packages, and of those that they depend on, in FOLDER.
# It installs nothing and needs no root. The C library is left to the cross compiler's own.
set -euo pipefail
folder=$1
shift
if [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]]; then
    exit
fi

echo "unpacking the arm64 libraries of $*" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$work"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "$@" >/dev/null
rm "$work"/archives/libc6{,-dev}_*.deb
for package in "$work"/archives/*.deb; do
    dpkg --extract "$package" "$work/root"
done

rm -rf "$folder"
mkdir -p "$folder"
# A link to an absolute path would point outside the folder.
find "$work/root" -name '*.so*' ! -lname '/*' \
    -exec cp --no-dereference --target-directory="$folder" {} +
echo "$*" >"$folder/packages"
