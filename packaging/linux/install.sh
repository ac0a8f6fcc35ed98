#!/bin/sh
# Installs UroCall for this user alone; no admin rights are needed. The lab's data lies elsewhere and is not touched.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
target="$HOME/.local/opt/UroCall"
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$HOME/.local/opt" "$HOME/.local/bin" "$menu"

if [ "$here" != "$target" ]; then
    rm -rf "$target.new"
    cp -a "$here" "$target.new"
    rm -rf "$target"
    mv "$target.new" "$target"
fi
ln -sf "$target/urocall" "$HOME/.local/bin/urocall"
{
    cat "$target/urocall.desktop"
    printf 'Exec="%s/urocall" %%F\nIcon=%s/_internal/resources/icons/app.svg\n' "$target" "$target"
} >"$menu/urocall.desktop"
echo "UroCall is in your applications menu, and on the command line as ~/.local/bin/urocall."
