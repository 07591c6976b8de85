# shellcheck shell=sh
# What http-test and rpc-test share. They source it at the root of the checkout.

# copy_example EXAMPLE COPY: a copy keeps node_modules and __pycache__ out of the checkout.
copy_example() {
    rm -rf "$2"
    mkdir -p "$(dirname "$2")"
    cp -R "$1" "$2"
    if [ -f "$2/package.json" ]; then
        npm ci --prefix "$2" --loglevel error --no-audit --no-fund
    fi
}

# has_verdicts VERDICTS FOLDER FLAG...: runs wirefault in FOLDER, where it leaves `report` and `log`,
# and compares the report with the file VERDICTS.
has_verdicts() (
    verdicts=$1 folder=$2
    shift 2
    mkdir -p "$folder"
    # Most of these runs fail, so the verdicts decide and the exit code does not.
    (cd "$folder" && wirefault run --out report "$@" > log 2>&1) || true
    if wirefault report "$folder/report" --format snapshot | diff -u "$verdicts" -; then
        echo "$verdicts matches"
    else
        cat "$folder/log"
        exit 1
    fi
)
