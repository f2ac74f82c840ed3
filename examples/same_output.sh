#!/bin/bash
# usage: same_output.sh JIT AOT      Both succeed and print the same, and the second has no LLVM.
set -euo pipefail

by_jit=$("$1")
ahead_of_time=$("$2")
diff <(echo "$by_jit") <(echo "$ahead_of_time")
libraries=$(ldd "$2")
[[ -n $by_jit && $libraries != *LLVM* ]]
