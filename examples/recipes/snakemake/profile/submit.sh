#!/bin/bash
# Takes options of `allot run` and then Snakemake's job script, and prints the app's id.
set -eu
script=${!#}
# Snakemake makes this folder private, which masks the ACL that lets your jobs' account in.
chmod g+rx "$(dirname "$script")"
app=snakemake-$(python -c 'import uuid; print(uuid.uuid4())')
exec allot run --detach --id "$app" --tag "$app" --chdir "$PWD" "${@:1:$#-1}" -- sh "$script"
