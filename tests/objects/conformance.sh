#!/bin/bash
# Checks conformance cases as objects that are compiled ahead of time.
# usage: conformance.sh BUILD FOLDER MACHINE [CHECK...]
# FOLDER holds check.py, which gets the further arguments. MACHINE is "native", "aarch64", or one
# of qemu's x86-64 processors, such as Nehalem or Haswell.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

export OBJECTS_WEFT=$build/weft OBJECTS_INCLUDE=$here/../../include OBJECTS_DRIVER=$work/driver.o
export OBJECTS_CC=gcc OBJECTS_RUNTIME=$build/libweft_runtime.a OBJECTS_EMULATOR=
export OBJECTS_LINK=
flags=
case $3 in
native) ;;
aarch64)
    flags=--target=aarch64-linux-gnu
    OBJECTS_CC=aarch64-linux-gnu-gcc
    OBJECTS_RUNTIME=$build/weft-targets/aarch64-linux-gnu/libweft_runtime.a
    OBJECTS_LINK=@$build/weft-targets/aarch64-linux-gnu/link-flags
    OBJECTS_EMULATOR="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    ;;
# Without check=off, qemu warns of each feature of the processor that it doesn't emulate.
*) OBJECTS_EMULATOR="qemu-x86_64 -cpu $3,check=off" ;;
esac

"$OBJECTS_CC" -I "$OBJECTS_INCLUDE" -c "$here/driver.c" -o "$OBJECTS_DRIVER"
/usr/bin/python3 -B "$2/check.py" "$here/run_as_object.sh" --flags="$flags" "${@:4}"
