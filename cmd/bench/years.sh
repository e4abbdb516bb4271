#!/usr/bin/env bash
# Times train, evaluate, rehearse and export on a simulated hospital's history, with their progress on standard error.
# usage: [BEDS=2000] [DAYS=300] [ONLY="train export"] [MODEL=FILE] years.sh WARDCAST
# It needs Linux, GNU time, and Go unless FILL names a built cmd/bench/fill. 300 days take 5 GB of disk.
set -euo pipefail
wardcast=$(realpath "$1") only=${ONLY:-train evaluate rehearse export} model=$(realpath -m "${MODEL:-/}")
export WARDCAST_TOKEN=years-$RANDOM-$RANDOM-$RANDOM WARDCAST_URL=http://127.0.0.1:${PORT:-18081}
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
[[ -n ${MODEL:-} ]] || model=$scratch/model.json
fill=$(realpath -m "${FILL:-$scratch/fill}")
[[ -x $fill || $only != *export* ]] || go build -C "$(dirname "$(realpath "$0")")" -o "$fill" ./fill
cd "$scratch"
exec 3>&1

# timed NAME COMMAND... prints the command's seconds and megabytes. After a failure, the rest still runs.
timed() {
  command time -q -o used -f '%e %U %S %M %x' "${@:2}" || true
  awk -v name="$1" '{ printf "%-18s %7.1f s wall %7.1f s user+sys %6d MB%s\n", name, $1, $2 + $3, $4 / 1024, $5 ? "  FAILED" : "" }' used >&3
}

# ticks prints the processor time that a process has used, in hundredths of a second.
ticks() { awk '{ print $14 + $15 }' "/proc/$1/stat"; }

time_export() {
  timed "filling the store" "$fill" data events.csv
  "$wardcast" serve --data data --listen "${WARDCAST_URL#*//}" --nats-listen 127.0.0.1:0 --clock events >log 2>&1 &
  local service=$! before
  until "$wardcast" ready >/dev/null 2>&1; do
    kill -0 $service || { cat log >&2; exit 1; }
    sleep 0.1
  done
  before=$(ticks $service)
  timed export "$wardcast" export | wc -l | awk '{ print $1 - 1, "events were exported" }'
  awk -v ticks=$(($(ticks $service) - before)) '/VmHWM/ { printf "%-33s %7.1f s user+sys %6d MB\n", "its service", ticks / 100, $2 / 1024 }' "/proc/$service/status"
}

"$wardcast" simulate --beds "${BEDS:-2000}" --days "${DAYS:-300}" --start 2026-01-05 --full >events.csv
echo "$(($(wc -l <events.csv) - 1)) events"
for command in $only; do
  case $command in
    train) timed train "$wardcast" train --out "$model" events.csv >out ;;
    evaluate) timed evaluate "$wardcast" evaluate --model "$model" --html report.html events.csv >out ;;
    rehearse) timed rehearse "$wardcast" rehearse --model "$model" events.csv >out ;;
    export) time_export ;;
  esac
done
