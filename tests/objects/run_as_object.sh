#!/bin/bash
# Stands in for `weft run GRAPH ... --out-dir=.`: compiles the graph to an object, links it with
# driver.c, and runs the program. conformance.sh sets the variables.
set -euo pipefail

options=()
inputs=()
for argument in "${@:2}"; do
    case $argument in
    --out-dir=.) continue ;;
    --input=*) inputs+=("${argument#--input=}") ;;
    esac
    options+=("$argument")
done
"$OBJECTS_WEFT" compile "${options[@]}" -o model.o

# The header must compile, and name every library that the object needs. The status is one that
# `weft run` never gives.
read -ra libraries < <(sed -n 's|^// Libraries: -lweft_runtime||p' model.h)
"$OBJECTS_CC" -std=c99 -Wall -Wextra -pedantic -Werror -I "$OBJECTS_INCLUDE" -o model \
    -xc model.h -xnone model.o "$OBJECTS_DRIVER" "$OBJECTS_RUNTIME" "${libraries[@]}" \
    ${OBJECTS_LINK:+"$OBJECTS_LINK"} || exit 3

read -ra emulator <<<"$OBJECTS_EMULATOR"
exec "${emulator[@]}" ./model "${inputs[@]}"
