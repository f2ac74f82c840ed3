#!/bin/bash
# Checks that the generator names every public operation, and that each planted bug still applies.
set -euo pipefail
cd "$(dirname "$0")/../.."

headers=(include/weft/{contraction,convolution,creation,fourier,indexing,linalg,logic}_ops.h
    include/weft/{math,matrix,nn,order,reduction,segment,selection,shape}_ops.h
    include/weft/{parsing,random,sparse,string,unicode}_ops.h
    include/weft/{callback,control_flow,gradients,map_fn,ragged}.h)
status=0
while read -r name; do
    if ! grep -rqw --include='*.c' "$name" tests/differential; then
        echo "no family of random programs draws $name"
        status=1
    fi
done < <(grep -ohP '^WF_API [^(]*\b\Kwf_(?!string_constant)\w+(?=\()' "${headers[@]}")

for bug in tests/differential/planted/*.patch; do
    patch --dry-run --quiet --force --strip=1 --input="$bug" || status=1
done
exit $status
