#!/bin/bash
# One share of a conversion per array task. Submit it, and a last job that waits for all of them:
#
#   array=$(sbatch --parsable --array=0-63 examples/convert.sbatch SRC OUT)
#   sbatch --dependency=afterok:$array examples/convert.sbatch SRC OUT
#
# Options go after OUT, which must be on a file system that every node shares. If tasks fail or time out, submit the
# same two again, with the whole array or only those tasks: --array=3,17.
#SBATCH --job-name=lerobot-port
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --time=04:00:00
set -euo pipefail

# SLURM tells a rerun of some tasks only their own count, so the size of the whole array is kept beside OUT.
kept="${2%/}.world-size"
if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  lerobot-port convert "$@" --finalize
  exec rm -f -- "$kept"
fi

size=$SLURM_ARRAY_TASK_COUNT
earlier=$(cat -- "$kept" 2>/dev/null || echo 0)
if ((size > earlier)); then
  mkdir -p -- "$(dirname -- "$kept")"
  echo "$size" >"$kept.$SLURM_ARRAY_TASK_ID"
  mv -- "$kept.$SLURM_ARRAY_TASK_ID" "$kept"
elif ((size != ${SLURM_ARRAY_TASK_MAX:--1} + 1)); then # An array from 0 without gaps shares out all that is left.
  size=$earlier
fi
exec lerobot-port convert "$@" --rank "$SLURM_ARRAY_TASK_ID" --world-size "$size"
