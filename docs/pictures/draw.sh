#!/bin/bash
# Draws the manual's pictures.
#
# usage: docs/pictures/draw.sh WEFT [FOLDER]      By default they replace those beside this script.
set -euo pipefail
here=$(dirname "$0")

"$1" dump "$here/../../examples/shares.weft" --dot --target=x86_64-linux-gnu --cpu=x86-64-v3 |
    dot -Tsvg | sed '/^<!--.*-->$/d; /^<title>/d' >"${2:-$here}/shares.svg"
