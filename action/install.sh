#!/usr/bin/env bash
# The first step of action.yml. It unpacks a release, or sets the output `source` if Quorate must be built instead.
set -euo pipefail

program="$RUNNER_TEMP/quorate-program"
version=${VERSION:-$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
version=${version#v}
releases=${RELEASES:-${ACTION_REPOSITORY:+https://github.com/$ACTION_REPOSITORY/releases}}

build_instead() {
    cd "$GITHUB_ACTION_PATH"
    digest=$(find Cargo.toml Cargo.lock src themes demo -type f | sort | xargs cat | git hash-object --stdin)
    printf 'source=%s\nversion=%s\n' "$digest" "$digest" >> "$GITHUB_OUTPUT"
    exit 0
}

# A version that the workflow names is never replaced by another.
no_release() {
    if [ -n "$VERSION" ]; then
        echo "::error::$1 Name another version, or source."
        exit 2
    fi
    echo "::warning::$1 Quorate is built from source, which takes several minutes."
    build_instead
}

[ "$version" != source ] || build_instead
[ -n "$releases" ] || no_release "A local action has no releases unless the input releases names them."
case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) name=quorate-x86_64-unknown-linux-gnu ;;
    Linux-ARM64) name=quorate-aarch64-unknown-linux-gnu ;;
    macOS-ARM64) name=quorate-aarch64-apple-darwin ;;
    Windows-X64) name=quorate-x86_64-pc-windows-msvc ;;
    *) no_release "No release is built for $RUNNER_OS on $RUNNER_ARCH." ;;
esac

mkdir -p "$program"
cd "$program"
for file in SHA256SUMS "$name.tar.gz"; do
    address="$releases/download/v$version/$file"
    status=$(curl --silent --show-error --location --retry 3 --output "$file" --write-out '%{http_code}' "$address")
    [ "$status" != 404 ] || no_release "There is no $address."
    if [ "$status" != 200 ]; then
        echo "::error::$address answered $status. Run the job again."
        exit 2
    fi
done

digest=$(openssl dgst -sha256 -r "$name.tar.gz" | cut -d ' ' -f 1)
if ! grep --quiet --line-regexp --fixed-strings "$digest  ./$name.tar.gz" SHA256SUMS; then
    echo "::error::$name.tar.gz does not have the checksum that its release lists. Run the job again."
    exit 2
fi
tar -xzf "$name.tar.gz" --strip-components 1
echo "version=$version" >> "$GITHUB_OUTPUT"
