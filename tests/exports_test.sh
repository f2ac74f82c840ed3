#!/bin/bash
# Both libraries export exactly the functions that the headers declare with WF_API.
# usage: exports_test.sh SHARED_LIBRARY STATIC_LIBRARY SOURCE_FOLDER
set -euo pipefail

declared=$(sed -n 's/^WF_API [^(]*\(wf_[a-z0-9_]*\)[(;].*/\1/p' "$3"/include/weft/*.h "$3"/runtime/abi.h)

# usage: compare LIBRARY NM_OPTION
compare() {
    diff --label declared --label "$1" --unified=0 <(sort <<<"$declared") \
        <(nm "$2" --defined-only --format=just-symbols "$1" | grep -v ^___asan_ | sort)
}

compare "$1" --dynamic
compare "$2" --extern-only
