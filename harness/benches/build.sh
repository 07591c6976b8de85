#!/bin/bash
# Prints the CPU time (user and system) of clean builds of the last commit, and of the commit that they are
# compared with. Downloads are not counted. Each build's `cargo --timings` page is left in target/build-timings.
#
#     harness/benches/build.sh [demo-before] [demo] [user-before] [http] [core] [http-no-html] [core-no-html]
set -euo pipefail
cd "$(dirname "$0")/../.."
before=dc550b8
pages=$PWD/target/build-timings
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$pages"
# A user has none of these.
unset "${!CARGO_BUILD_@}" "${!CARGO_PROFILE_@}" CARGO_INCREMENTAL CARGO_TARGET_DIR RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER RUSTFLAGS

check_out() {
    mkdir "$scratch/$name"
    git archive "$1" | tar -x -C "$scratch/$name"
    cd "$scratch/$name"
}

# Enters a new crate with one test, and the dev-dependency that the arguments of `cargo add` name.
new_crate() {
    cargo new --quiet --lib --vcs none --name user "$scratch/$name-user"
    cargo add --quiet --dev --manifest-path "$scratch/$name-user/Cargo.toml" "$@"
    cd "$scratch/$name-user"
}

measure() {
    cargo fetch --quiet
    TIMEFORMAT='%U %S'
    { time cargo "$1" --timings "${@:2}" > "$pages/$name.log" 2>&1; } 2> "$scratch/time"
    cp target/cargo-timings/cargo-timing.html "$pages/$name.html"
    crates=$(grep -c '^ *Compiling ' "$pages/$name.log")
    awk -v name="$name" -v crates="$crates" '{ printf "%s: %.0f s, %d crates\n", name, $1 + $2, crates }' "$scratch/time"
}

[ $# -gt 0 ] || set -- demo-before demo user-before http core http-no-html core-no-html
for name; do (
    case $name in
        demo-before) check_out "$before"; measure run --release -- demo ;;
        demo) check_out HEAD; measure run -- demo ;;
        user-before) check_out "$before"; new_crate --path . --no-default-features; measure test --no-run ;;
        http | core) check_out HEAD; new_crate --path "harness/$name"; measure test --no-run ;;
        http-no-html | core-no-html)
            check_out HEAD; new_crate --path "harness/${name%-no-html}" --no-default-features; measure test --no-run ;;
        *) echo "no build is called $name" >&2; exit 2 ;;
    esac
); done
