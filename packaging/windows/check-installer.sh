#!/usr/bin/env bash
# Uses the installer as a lab would: install, work, upgrade, uninstall. with-wine.sh runs it.
set -euo pipefail
trap 'echo "The installer check failed at line $LINENO." >&2' ERR
unset WINEPATH PYTHONPYCACHEPREFIX
cp -a /prefix /tmp/prefix
export WINEPREFIX=/tmp/prefix
setup=$(ls -t "$PWD"/dist/UroCall-*-windows-setup.exe | head -1)
user=$WINEPREFIX/drive_c/users/lab
app=$user/AppData/Local/Programs/UroCall data=$user/AppData/Local/UroCall
shortcuts=("$user/Desktop/UroCall.lnk" "$user/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/UroCall.lnk")
urocall() { wine "$app/urocall-cli.exe" "$@"; }
is_offered() { wine reg query 'HKCU\Software\Classes\.xlsx\OpenWithProgids' /v UroCall.Data >/dev/null; }
checksums() { find "$data" -type f -exec sha256sum {} + | sort; }
cp -r resources/examples /tmp/examples
cd /tmp/examples

echo "== Install"
wine "$setup" /S
ls "${shortcuts[@]}" >/dev/null
is_offered
urocall self-test >/dev/null
urocall calibrate references/qpcr --out calibrated.urocall --pdf calibration.pdf >/dev/null
test -s calibrated.urocall -a -s calibration.pdf

echo "== Three files opened at once give one window and one run"
mkdir own
for sample in 1 2 3; do
    printf 'Genus,S%s\nPorphyromonas,%s000\nSphingomonas,100\nEscherichia,2900\n' $sample $sample >own/$sample.csv
    wine "$app/UroCall.exe" own/$sample.csv &
done
timeout 120 bash -c "until wine '$app/urocall-cli.exe' history | grep -q S3; do sleep 1; done"
test "$(xdotool search --onlyvisible --name '^UroCall$' | wc -l)" = 1
test "$(sqlite3 -readonly -cmd '.timeout 10000' "$data/records.sqlite" 'SELECT count(*), (SELECT count(*) FROM runs) FROM results')" = '3|1'
test ! -e "$data/urocall.log"

echo "== An upgrade waits for the window to be closed, and leaves the lab's data alone"
touch "$app/_internal/from-an-older-version"
if wine "$setup" /S; then false; fi
test -e "$app/_internal/from-an-older-version"
wine taskkill /im UroCall.exe >/dev/null
wait
before=$(checksums)
wine "$setup" /S
test ! -e "$app/_internal/from-an-older-version"
test "$(checksums)" = "$before"
urocall history | grep S3 >/dev/null

echo "== So does an uninstall"
wine "$app/uninstall.exe" /S
wineserver -w
test ! -e "$app" -a ! -e "${shortcuts[0]}" -a ! -e "${shortcuts[1]}"
if is_offered; then false; fi
test "$(checksums)" = "$before"
