#!/bin/sh
# make-page.sh LOWDOWN VERSION PART SOURCE OUTPUT: makes one man page, such as cudatrace-run.1, from a
# page of the manual. page.awk says which parts there are.
set -eu
file=$(basename "$5")

awk -v page="$3" -f "$(dirname "$0")/page.awk" "$4" >"$5.md"
# Typographic dashes would spoil the options. The date is left out so that builds are reproducible.
"$1" -s -Tman --out-no-smarty --parse-no-autolink --parse-no-super -o "$5.roff" \
    -M title="${file%.*}" -M section="${file##*.}" -M source="cudatrace $2" -M date=" " "$5.md"
# Code is bold, since a terminal has no other way to show it. A name is never broken or stretched.
sed -e 's/\\fC/\\fB/g; s/\\f(C[BI]/\\fB/g; /^\./!s/-/\\-/g' -e '/^\.TH /a\
.hlm 0\
.ad l' "$5.roff" >"$5"
