#!/bin/bash
# The shared library exports exactly the functions that the headers declare with WF_API.
# usage: exports_test.sh LIBRARY SOURCE_FOLDER
set -euo pipefail

declared=$(sed -n 's/^WF_API [^(]*\(wf_[a-z0-9_]*\)(.*/\1/p' "$2"/include/weft/*.h "$2"/runtime/abi.h)
exported=$(nm --dynamic --defined-only --format=just-symbols "$1")
diff --label declared --label exported --unified=0 <(sort <<<"$declared") <(sort <<<"$exported")
