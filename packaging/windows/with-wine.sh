#!/usr/bin/env bash
# Runs a command where `wine python` is Windows Python, with this checkout, a screen of its own and no network.
# The first run sets that up in ~/.cache/urocall-windows, and needs root and micromamba.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
checkout=$(dirname "$(dirname "$here")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/urocall-windows

# Debian 12's Wine 8 cannot load Typst or calamine. Debian 13 holds Wine at 10.0 and NSIS at 3.11.
debian=(wine wine64 nsis xvfb xauth xdotool sqlite3 fonts-wine fonts-liberation fonts-dejavu-core fonts-noto-cjk
    libfontconfig1 libfreetype6 libxrender1 libxrandr2 libxi6 libxcursor1 libxfixes3 libxcomposite1)
conda=(python=3.12.14 libsqlite=3.53.4 ucrt=10.0.26100.0 vc14_runtime=14.51.36247)

# Makes a part of the cache, unless it was last made from the same pins.
part() {
    local name=$1 pins=$2
    [ "$(cat "$cache/$name.pins" 2>/dev/null)" != "$pins" ] || return 0
    echo "Setting up $cache/$name" >&2
    rm -rf "${cache:?}/$name" "$cache/$name.pins"
    "make_$name"
    echo "$pins" >"$cache/$name.pins"
}

make_debian() {
    mmdebstrap --quiet --variant=essential --include="${debian[*]}" trixie "$cache/debian"
    mkdir "$cache/debian/"{checkout,python,prefix}
}

make_python() {
    command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches Windows Python." >&2; exit 1; }
    micromamba create -qy -r "$cache/downloads" -p "$cache/python" -c conda-forge --platform win-64 "${conda[@]}"
    rm -rf "$cache/python/lib"  # a Linux-style twin of Lib, which Wine would take for it
    "$checkout/.venv/bin/pip" install -q --no-compile --no-deps --only-binary=:all: --platform win_amd64 \
        --python-version 3.12 --ignore-requires-python --target "$cache/python/Lib/site-packages" \
        -r "$here/requirements.txt"
}

make_prefix() {
    mkdir "$cache/prefix"
    # Wine's own ucrtbase lacks functions that NumPy calls, so Microsoft's takes its place.
    inside env WINEDLLOVERRIDES=mscoree,mshtml= sh -ec 'wineboot 2>/dev/null; wineserver -w
        cp --remove-destination /python/ucrtbase.dll /prefix/drive_c/windows/system32
        cp /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc /usr/share/fonts/truetype/dejavu/DejaVuSans*.ttf \
            /prefix/drive_c/windows/Fonts'
}

# Wine hands on a QT_ variable only with WINE before its name.
inside() {
    bwrap --unshare-pid --unshare-net --die-with-parent --ro-bind "$cache/debian" / --dev /dev --proc /proc \
        --ro-bind /sys /sys --tmpfs /tmp --tmpfs /run --bind "$checkout" /checkout --chdir /checkout \
        --bind "$cache/python" /python --bind "$cache/prefix" /prefix \
        env -i PATH=/usr/bin HOME=/tmp USER=lab LANG=C.UTF-8 WINEPREFIX=/prefix WINEDEBUG=-all \
        WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' \
        WINEPATH='Z:\python;Z:\python\Library\bin' WINEQT_QPA_FONTDIR='C:\windows\Fonts' \
        PYTHONPYCACHEPREFIX='Z:\python\compiled' \
        xvfb-run -s '-screen 0 1440x900x24' sh -c '"$@"; status=$?; wineserver -k; exit $status' - "$@"
}

sh "$checkout/packaging/system-packages.sh" windows
mkdir -p "$cache"
part debian "${debian[*]}"
part python "${conda[*]} $(cat "$here/requirements.txt")"
part prefix "${debian[*]} ${conda[*]}"
# Windows Python accepts pipes as its streams, but not every kind of file or terminal.
: | inside "$@" 2>&1 | cat
