#!/bin/bash
# Downloads release $VERSION from $RELEASES, checks its checksum, and puts it on the job's PATH.
set -euo pipefail

case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    Windows-X64) target=x86_64-pc-windows-msvc ;;
    *) echo "wirefault has no binary for $RUNNER_OS on $RUNNER_ARCH" >&2 && exit 2 ;;
esac
if [[ ! $VERSION =~ ^v?[0-9]+\.[0-9]+\.[0-9]+[-+.0-9A-Za-z]*$ ]]; then
    echo "the input 'version' must be a release, such as 0.2.0" >&2 && exit 2
fi

folder="$RUNNER_TEMP/wirefault-${VERSION#v}"
archive="wirefault-$target.tar.gz"
mkdir -p "$folder"
cd "$folder"
for file in "$archive" SHA256SUMS; do
    curl --fail --silent --show-error --location --retry 3 --output "$file" "$RELEASES/v${VERSION#v}/$file"
done
if [[ $RUNNER_OS == macOS ]]; then checksum=(shasum -a 256); else checksum=(sha256sum); fi
grep -F " $archive" SHA256SUMS | "${checksum[@]}" --check
tar -xzf "$archive"
echo "$folder" >> "$GITHUB_PATH"
