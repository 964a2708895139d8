#!/bin/sh
# Installs one release of Quorate in ~/.local/bin. It changes nothing else; to uninstall, delete that file.
#
#   QUORATE_INSTALL_DIR    another folder to install in
#   QUORATE_DOWNLOAD_URL   another place that has the release's files, such as a mirror or file:///some/folder
set -eu

# release/pack.py fills these in, so a mirror cannot change what is installed.
RELEASE_URL=@RELEASE_URL@
CHECKSUMS=@CHECKSUMS@

fail() {
    echo "quorate: $1" >&2
    exit 1
}

target() {
    case "$(uname -s) $(uname -m)" in
        "Linux x86_64") echo x86_64-unknown-linux-gnu ;;
        "Linux aarch64") echo aarch64-unknown-linux-gnu ;;
        "Darwin arm64") echo aarch64-apple-darwin ;;
        *) fail "this script has no binary for $(uname -s) on $(uname -m). Use the wheel or the archive on Windows, and build from source elsewhere." ;;
    esac
}

# Of standard input. macOS has only shasum.
sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

main() {
    folder=${QUORATE_INSTALL_DIR:-$HOME/.local/bin}
    name=quorate-$(target)
    url=${QUORATE_DOWNLOAD_URL:-$RELEASE_URL}/$name.tar.gz
    expected=$(echo "$CHECKSUMS" | grep -F "./$name.tar.gz") || fail "this release has no $name.tar.gz. Build from source."
    command -v curl >/dev/null || fail "there is no curl. Install it and try again."

    # Beside its final place, so that an older version is replaced in one step, even while it runs.
    if ! mkdir -p "$folder" || ! scratch=$(mktemp -d "$folder/.quorate-XXXXXX"); then
        fail "cannot write in $folder. Set QUORATE_INSTALL_DIR to another folder."
    fi
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM

    curl --fail --silent --show-error --location --retry 3 --output "$scratch/archive" "$url" ||
        fail "cannot download $url. Check the network and try again."
    [ "$(sha256 < "$scratch/archive")" = "${expected%% *}" ] ||
        fail "$url does not have this release's checksum, so nothing was installed. Try again."
    tar -xzf "$scratch/archive" -C "$scratch"
    version=$("$scratch/$name/bin/quorate" --version) ||
        fail "the binary does not start on this system, so nothing was installed. On Linux it needs a recent glibc. Build from source."
    mv -f "$scratch/$name/bin/quorate" "$folder/quorate"

    echo "Installed $version in $folder."
    case ":$PATH:" in
        *":$folder:"*) echo "Try: quorate demo" ;;
        *) echo "Add that folder to your PATH, then try: quorate demo" ;;
    esac
}

# Last, so that a download of this script that breaks off does nothing.
main
