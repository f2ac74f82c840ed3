#!/bin/bash
# Builds and runs a user's project, outside the checkout, against each form in which Weft is shipped.
# The folders have spaces in their names. usage: check.sh PACKAGES_FOLDER SOURCE_ARCHIVE [CHECK...]
set -euo pipefail

packages=$(realpath "$1")
source_archive=$(realpath "$2")
toolchain=$(realpath "$(dirname "$0")/../../cmake/toolchains/aarch64-linux-gnu.cmake")
work=$(mktemp -d -t 'weft packaging.XXXXXX')
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/project" "$work/my project"
cd "$work"

fail() {
    echo "packaging: $*" >&2
    exit 1
}

# usage: quietly COMMAND...      Its output goes to the file "log", which is shown if it fails.
quietly() {
    "$@" >log 2>&1 || fail "$(cat log)"$'\n'"failed: $*"
}

# usage: build_and_test FOLDER [CMAKE...]
build_and_test() {
    quietly cmake --fresh -G Ninja -S "my project" -B "$@"
    quietly cmake --build "$1" --parallel "$(nproc)"
    quietly ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# usage: unpack FOLDER PACKAGE...
unpack() {
    local package
    for package in "${@:2}"; do
        dpkg-deb --extract "$package" "$1"
    done
}

# usage: flags_of PKG_CONFIG_ARGUMENT...      Sets `flags`, undoing pkg-config's escapes.
flags_of() {
    local line
    line=$(PKG_CONFIG_PATH=$work/pkg-config/lib/pkgconfig pkg-config --cflags --libs "$@")
    # shellcheck disable=SC2162
    read -a flags <<<"$line"
}

unpack debs "$packages"/*.deb

check_debs() {
    local package
    build_and_test "c build" -DLANGUAGE=C -DCMAKE_PREFIX_PATH="$work/debs/usr"
    build_and_test "c++ build" -DLANGUAGE=CXX -DCMAKE_PREFIX_PATH="$work/debs/usr" \
        -G "Unix Makefiles"
    if readelf --dynamic "c build/user_aot" | grep -E 'NEEDED' | grep -vE 'lib[cm]\.so|ld-linux'; then
        fail "a model that needs only the runtime links those libraries"
    fi
    for package in "$packages"/weft_*.deb "$packages"/libweft[0-9]*.deb; do
        [[ $(dpkg-deb --field "$package" Depends) == *libllvm* ]] || fail "$package lacks LLVM"
    done
    readelf --dynamic "c build/user_jit" >log
    grep -qE 'libweft\.so\.[0-9]' log || fail "libweft has no soname"
    ls debs/usr/share/{man/man1/weft.1,doc/weft/docs/installing.md} >log
}

check_rebuild() {
    build_and_test rebuild -DCMAKE_PREFIX_PATH="$work/debs/usr"
    quietly cmake --build rebuild
    grep -q 'no work to do' log || fail "a second build did something: $(cat log)"
    sed -i 's/= add(/= subtract(/' "my project/shift.weft"
    quietly cmake --build rebuild
    sed -i 's/= subtract(/= add(/' "my project/shift.weft"
    rebuild/user_aot rebuild/mapped.weights >log || true
    grep -q '^-9, ' log || fail "a changed graph was not compiled again: $(cat log)"
}

# usage: expect_refusal ARGUMENTS MESSAGE
expect_refusal() {
    echo "include(\"$work/debs/usr/lib/cmake/Weft/WeftModel.cmake\")
          weft_add_model($1)" >mistake.cmake
    if cmake -P mistake.cmake 2>log || ! grep -qF "$2" log; then
        fail "weft_add_model($1) did not say: $2"
    fi
}

check_mistakes() {
    expect_refusal "m" "needs either a GRAPH or a COMMAND"
    expect_refusal "m GRAPH a.weft b.weft" "does not take: b.weft"
    expect_refusal "m GRAPH a.weft CPU" "needs a value after: CPU"
    expect_refusal "m GRAPH a.weft NAME a/b" "C identifier"
    expect_refusal "m COMMAND make OUTPUTS y" "takes OUTPUTS only with a GRAPH"
}

check_runtime_alone() {
    unpack runtime "$packages"/libweft-runtime-dev_*.deb
    build_and_test "runtime build" -DCMAKE_PREFIX_PATH="$work/runtime/usr" \
        -DWEFT_COMMAND="$work/debs/usr/bin/weft"
}

check_cross() {
    build_and_test "cross build" --toolchain "$toolchain" -DWeft_DIR="$work/debs/usr/lib/cmake/Weft"
}

check_pkg_config() {
    local flags compiler weft=pkg-config/bin/weft
    mkdir pkg-config
    tar -xf "$packages"/weft-*-linux-*.tar.gz -C pkg-config --strip-components=1
    quietly $weft compile "my project/capitals.weft" -o capitals.o
    quietly $weft compile "my project/shift.weft" --output=shifted -o stored.o
    for compiler in cc c++; do
        flags_of weft
        quietly $compiler "my project/jit.c" "${flags[@]}" -o shared
        quietly env LD_LIBRARY_PATH=pkg-config/lib ./shared
        quietly env LD_LIBRARY_PATH=pkg-config/lib ./shared squares.o
        flags_of weft-runtime
        quietly $compiler "my project/generated.c" -I. squares.o "${flags[@]}" -o generated
        quietly ./generated
    done
    flags_of --static weft
    quietly cc "my project/jit.c" "${flags[@]/#-lweft/-l:libweft.a}" -o static
    quietly ./static
    flags_of --static weft-runtime
    quietly cc -static "my project/libraries.c" -I. capitals.o stored.o -o libraries \
        "${flags[@]/#-lweft_runtime/-Wl,--whole-archive,-lweft_runtime,--no-whole-archive}"
    quietly ./libraries "my project/bias.safetensors"
}

# usage: expect_no_leaks BUILD_FOLDER      Of Weft's flags, names, settings or files.
expect_no_leaks() {
    local targets='user_|mapped|capitals|stored|squares|all|test|clean|help|(edit|rebuild)_cache'
    local entries='CMAKE_|FETCHCONTENT_|GIT_|PKG_CONFIG_|FIND_PACKAGE_|prefix_result|User_|LANGUAGE|URL'
    quietly ninja -C "$1" -t commands CMakeFiles/user_jit.dir/jit.c.o
    if tail -n 1 log | grep -E ' -(W|f|D|std)'; then
        fail "Weft's flags reached the user's program"
    fi
    quietly ninja -C "$1" -t targets all
    if grep -E '^[A-Za-z_-]+: ' log | grep -vE "^(weft|cmake_|$targets)"; then
        fail "those targets are not named after Weft"
    fi
    if grep '^[A-Za-z]' "$1/CMakeCache.txt" | grep -viE "^([^:]*weft|$entries)"; then
        fail "those cache entries are not named after Weft"
    fi
    grep -q '^CMAKE_BUILD_TYPE:STRING=$' "$1/CMakeCache.txt" || fail "Weft set the build type"
    quietly cmake --install "$1" --prefix installed
    [[ ! -e installed ]] || fail "Weft installed itself with the user's project"
}

# The projects share a build folder, so that Weft is compiled once.
check_fetch_content() {
    local git=(git -C repository -c user.name=Test -c user.email=) url="-DURL=file://$work/repository"
    mkdir repository
    tar -xf "$source_archive" -C repository
    quietly "${git[@]}" init --initial-branch=main
    quietly "${git[@]}" add --all
    quietly "${git[@]}" commit --message=Weft
    build_and_test fetched -DLANGUAGE=C "$url"
    expect_no_leaks fetched
    build_and_test fetched -DLANGUAGE=CXX "$url"
    build_and_test "fetched cross" --toolchain "$toolchain" "$url" \
        -DWEFT_COMMAND="$work/debs/usr/bin/weft"
}

checks=("${@:3}")
if ((${#checks[@]} == 0)); then
    checks=(debs rebuild mistakes runtime_alone cross pkg_config fetch_content)
fi
for check in "${checks[@]}"; do
    echo "packaging: $check (at $SECONDS s)"
    "check_$check"
done
