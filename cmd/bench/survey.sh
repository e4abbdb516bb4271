#!/usr/bin/env bash
# Times every command, route and page of a built wardcast on a simulated hospital, after 30 days.
# usage: survey.sh WARDCAST BEDS [CLICKHOUSE_DSN]      It needs curl and GNU time.
set -euo pipefail
wardcast=$(realpath "$1") beds=$2 storage=(--data data ${3:+--clickhouse "$3"})
export WARDCAST_TOKEN=survey-$RANDOM-$RANDOM-$RANDOM WARDCAST_URL=http://127.0.0.1:${PORT:-18080}
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

# run OUTPUT COMMAND... prints the command's seconds and megabytes.
run() {
  command time -o used -f '%e %M' "$wardcast" "${@:2}" >"$1" 2>errors || { cat errors >&2; exit 1; }
  awk -v name="${*:2}" '{ printf "%-60.60s %8.2f s %6d MB\n", name, $1, $2 / 1024 }' used
}

# ask PATH [CURL_FLAG...] prints the milliseconds of a first and a second request.
ask() {
  for _ in 1 2; do
    curl -fsS -o answer -w '%{time_total} ' -H "Authorization: Bearer $WARDCAST_TOKEN" "${@:2}" "$WARDCAST_URL$1"
  done >used
  awk -v name="$1" '{ printf "%-60.60s %8.1f ms %6.1f ms\n", name, $1 * 1000, $2 * 1000 }' used
}

serve() {
  local began=$EPOCHREALTIME
  "$wardcast" serve "${storage[@]}" --listen "${WARDCAST_URL#*//}" --nats-listen 127.0.0.1:0 --clock events \
    --model model.json --triage triage.json >log 2>&1 &
  until curl -fs -o answer "$WARDCAST_URL/readyz"; do
    kill -0 $! || { cat log >&2; exit 1; }
    sleep 0.01
  done
  awk -v name="$1" "BEGIN { printf \"%-60s %8.2f s\n\", name, $EPOCHREALTIME - $began }"
}

run events.csv simulate --beds "$beds" --days 30 --start 2026-01-05 --full
echo "$(($(wc -l <events.csv) - 1)) events"
run out --version
run out convert events.csv
run out convert --suggest events.csv
run out train --out model.json events.csv
run out train --from starter --quick --out adapted.json events.csv
run out predict --model model.json --every 1d events.csv
run open.csv predict --model model.json events.csv
stay=$(sed -n '2s/,.*//p' open.csv)
patient=$(awk -F, -v stay="$stay" '$3 == stay { print $2; exit }' events.csv)
run out explain --model model.json --stay "$stay" events.csv
run out what-if --model model.json --stay "$stay" --set spo2=88 events.csv
run out evaluate --model model.json --html report.html events.csv
run out compare --quick --test events.csv events.csv
run out rehearse --model model.json events.csv
run out occupancy --model model.json --at 2026-02-03T08:00:00Z --days 28 events.csv
run out occupancy --backtest events.csv
run out occupancy --backtest --drugs events.csv
run cases.csv table events.csv
run out rank --target died cases.csv
run out triage evaluate --method madrid cases.csv
run out triage fit --method madrid --out triage.json cases.csv
run out triage predict --model triage.json cases.csv

serve "serve, from nothing"
run out send events.csv
ask "/api/v1/events?wait=stored" -H 'Content-Type: application/x-ndjson' -d ''
run out report --from 2026-01-05 --through 2026-02-03
for format in csv jsonl parquet; do run out export --format "$format"; done
run out model try adapted.json
run out model
run alerts.json alerts list --json --state open
alert=$(grep -om1 '"id": *"[^"]*"' alerts.json | cut -d'"' -f4)
for route in stays stays/"$stay"{,?known_at=2026-02-03T00:00:00Z,/{chart,sets,events,forecasts,outlook,trajectory,explanation,risk-assessment}} \
  alerts{,?state=open,?stay="$stay",/"$alert"} deliveries wards occupancy{,?days=28,/history,/record} drugs model{,/drift,/scorecard,/standing} \
  report?from=2026-01-05 record configuration sessions tokens rejections unmapped status audit patients/"$patient" catalogue triage; do
  ask "/api/v1/$route"
done
ask "/api/v1/stays/$stay/what-if" --json '{"events":[{"code":"spo2","value":88}]}'
ask /api/v1/triage/triage --json "{\"stay\":\"$stay\"}"
ask "/api/v1/alerts/$alert/ack" -X POST
for page in board wall handover wards stays/"$stay"{,/sets} alerts{,/"$alert"} planner reports triage model feeds admin{,/people,/audit,/paging,/configuration} metrics; do
  ask "/$page"
done
run out backup "${storage[@]}" backup.zip
kill $! && wait $!
run out check --data data
serve "serve, again"
run out patient erase --yes "$patient"
kill $! && wait $!
rm -r data
run out restore "${storage[@]}" backup.zip
