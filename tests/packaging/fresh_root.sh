#!/bin/bash
# Runs the README's commands, or else COMMAND, on the sources in a minimal Debian with nothing added.
# PRISTINE keeps that system for the next time, since only a copy of it is changed. It needs root.
# usage: fresh_root.sh PRISTINE [COMMAND] <SOURCES.tar
set -euo pipefail

pristine=$1
command=${2:-./dev demo && ./dev test}

if [[ ! -e $pristine ]]; then
    # This machine's release of Debian, from the mirror that its own apt uses.
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" 'Origin: Debian' |
        sed -n 1p)
    rm -rf --one-file-system "$pristine.partial"
    debootstrap --variant=minbase "$release" "$pristine.partial" \
        "${mirror:?apt knows no mirror of $release; run apt-get update}" </dev/null
    mv "$pristine.partial" "$pristine"
fi

root=$(mktemp -d "$pristine.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
cp -a "$pristine/." "$root"
mkdir "$root/weft"
tar --extract -C "$root/weft"

# The tests use terminals, shared memory and the description of the processors.
mounts='mount -t devpts devpts /dev/pts && mount -t tmpfs tmpfs /dev/shm &&
    mount -t sysfs -o ro sysfs /sys'

# The mounts and the processes end with their namespaces. Only a proxy is passed on.
env -i PATH=/usr/sbin:/usr/bin HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} \
    unshare --fork --pid --kill-child --mount-proc --root="$root" --wd=/weft \
    bash -c "$mounts && $command" </dev/null
echo "fresh root: passed: $command"
