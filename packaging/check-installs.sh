#!/usr/bin/env bash
# Uses each way of installing as a user would, outside the checkout: the Linux bundle, a wheel and a git URL.
set -euo pipefail
unset PYTHONPATH
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export UROCALL_HOME="$work/data"
cp -r "$root/resources/examples/cohorts" cohorts

echo "== The bundle, with no Python on the PATH"
tar -xf "$root"/dist/UroCall-linux-*.tar.gz
HOME="$work/user" XDG_DATA_HOME="" sh UroCall/install.sh
rm -r UroCall
bundled=(env PATH=/nonexistent "$work/user/.local/bin/urocall")
"${bundled[@]}" self-test
"${bundled[@]}" train cohorts/qpcr --set repeats=1 --set compare=yes --set markers=PCA3,MALAT1 --out qpcr.urocall --pdf qpcr.pdf >/dev/null
test -s qpcr.pdf
# The window must open, save a dropped file's results to the record, and log no error.
sed 's/DEMO-//g' cohorts/urobiome/otu-table.tsv >table.tsv
xvfb-run -a timeout 60 bash -c '
    "$@" table.tsv & trap "kill $!" EXIT
    xdotool search --sync --onlyvisible --name "^UroCall$" >/dev/null
    until "$@" history | grep -q U51; do sleep 1; done
    sleep 2' - "${bundled[@]}"
test ! -e "$UROCALL_HOME/urocall.log"

"$root/.venv/bin/python" -m build --outdir wheel "$root" >/dev/null
for source in wheel/*.whl "git+file://$root"; do
    echo "== pip install $source"
    "$root/.venv/bin/python" -m venv --clear environment
    environment/bin/pip install -q "$source"
    environment/bin/urocall self-test
done
