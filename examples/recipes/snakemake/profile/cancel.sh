#!/bin/sh
# Snakemake gives this two seconds, so the kills go on behind its back.
for app; do
  nohup allot kill "$app" --message "Snakemake was interrupted" >/dev/null &
done
