#!/bin/sh
# On Linux, installs the system packages for one purpose (see the cases), or prints the line that does.
[ "$(uname)" = Linux ] || exit 0

qt="libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4
    libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxcb-randr0 libgssapi-krb5-2 libgomp1 fonts-dejavu-core"
case "$1" in
    venv) "$2" -c "import ensurepip" 2>/dev/null && exit 0; wanted="python3-venv" ;;
    run) wanted="$qt" ;;
    test) wanted="$qt fonts-noto-cjk" ;;  # a test prints a Korean ID
    bundle) wanted="$qt binutils patchelf" ;;
    windows) wanted="mmdebstrap debian-archive-keyring bubblewrap" ;;
    ci) wanted="make git xvfb xauth xdotool" ;;
esac

if ! command -v dpkg-query >/dev/null; then
    ldconfig -p 2>/dev/null | grep -q libxcb-cursor ||
        echo "Qt needs system libraries. On Fedora: sudo dnf install xcb-util-cursor xcb-util-wm xcb-util-keysyms libxkbcommon-x11 mesa-libEGL"
    exit 0
fi

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
missing=""
for package in $wanted; do
    echo "$installed" | grep -qxE "installed $package(t64)?" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

[ "$(id -u)" = 0 ] && sudo="" || sudo="sudo -n"
$sudo apt-get update -qq 2>/dev/null &&
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null ||
    echo "Some system packages are missing. Install them with: sudo apt-get install$missing"
