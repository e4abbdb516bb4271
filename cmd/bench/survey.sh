#!/usr/bin/env bash
# Times the commands, routes and pages of a built wardcast on a simulated hospital, after 30 days.
# It leaves out what waits for people or pagers (demo, alerts watch, test pages, model adapt and promote).
# usage: survey.sh WARDCAST BEDS [CLICKHOUSE_DSN]      It needs curl and GNU time.
set -euo pipefail
wardcast=$(realpath "$1") beds=$2 storage=(--data data ${3:+--clickhouse "$3"})
export WARDCAST_TOKEN=survey-$RANDOM-$RANDOM-$RANDOM WARDCAST_URL=http://127.0.0.1:${PORT:-18080}
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch"

# run OUTPUT COMMAND... prints the command's seconds and megabytes.
run() {
  command time -o used -f '%e %M' "$wardcast" "${@:2}" >"$1" 2>errors || { cat errors >&2; exit 1; }
  awk -v name="${*:2}" '{ printf "%-60.60s %8.2f s %6d MB\n", name, $1, $2 / 1024 }' used
}

# request PATH [CURL_FLAG...] prints its seconds, and leaves its answer in a file.
request() { curl -fsS -o answer -w '%{time_total} ' -H "Authorization: Bearer $WARDCAST_TOKEN" "${@:2}" "$WARDCAST_URL$1"; }

# ask prints the milliseconds of a first and a second request, and once those of one that cannot be repeated.
ask() {
  { request "$@"; request "$@"; } >used
  awk -v name="$1" '{ printf "%-60.60s %8.1f ms %6.1f ms\n", name, $1 * 1000, $2 * 1000 }' used
}
once() {
  request "$@" >used
  awk -v name="$1" '{ printf "%-60.60s %8.1f ms\n", name, $1 * 1000 }' used
}

# submit PAGE NAME=VALUE... posts a page's form with those fields, and then the page's hidden ones. The first of a name counts.
submit() {
  local hidden field flags=()
  request "$1" >used
  mapfile -t hidden < <(grep -o 'type="hidden" name="[^"]*" value="[^"]*"' answer | cut -d'"' -f4,6 --output-delimiter==)
  for field in "${@:2}" "${hidden[@]}"; do flags+=(--data-urlencode "$field"); done
  once "$1" "${flags[@]}"
}

# first_id FILE prints the first member "id" in some JSON.
first_id() { grep -o '"id": *"[^"]*"' "$1" | sed -n '1s/.*"\(.*\)"/\1/p'; }

serve() {
  local began=$EPOCHREALTIME
  "$wardcast" serve "${storage[@]}" --listen "${WARDCAST_URL#*//}" --nats-listen 127.0.0.1:0 --clock events \
    --model model.json --triage triage.json --config config.yaml >log 2>&1 &
  server=$!
  until curl -fs -o answer "$WARDCAST_URL/readyz"; do
    kill -0 "$server" || { cat log >&2; exit 1; }
    sleep 0.01
  done
  awk -v name="$1" "BEGIN { printf \"%-60s %8.2f s\n\", name, $EPOCHREALTIME - $began }"
}

run events.csv simulate --beds "$beds" --days 30 --start 2026-01-05 --full
echo "$(($(wc -l <events.csv) - 1)) events"
run out --version
run out --help
run out completion bash
echo '{}' >config.yaml
run out config check config.yaml
run out convert events.csv
run out convert --suggest events.csv
run out train --out model.json events.csv
run out train --from starter --quick --out adapted.json events.csv
run out predict --model model.json --every 1d events.csv
run open.csv predict --model model.json events.csv
stay=$(sed -n '2s/,.*//p' open.csv)
patient=$(awk -F, -v stay="$stay" '$3 == stay { print $2; exit }' events.csv)
ward=$(awk -F, '$9 == "ward" { print $8; exit }' events.csv)
run out explain --model model.json --stay "$stay" events.csv
run out what-if --model model.json --stay "$stay" --set spo2=88 events.csv
run out evaluate --model model.json --html report.html events.csv
run out compare --quick --test events.csv events.csv
run out rehearse --model model.json events.csv
run out occupancy --model model.json --at 2026-02-03T08:00:00Z --days 28 events.csv
run out occupancy --backtest events.csv
run out occupancy --backtest --drugs events.csv
awk -F, 'BEGIN { print "date,admissions" } $4 == "admit" && $1 > "2026-01-06" { print substr($1, 1, 10) ",1" }' events.csv >daily.csv
run out admissions daily.csv
run cases.csv table events.csv
run out rank --target died cases.csv
run out triage evaluate --method madrid cases.csv
run out triage fit --method madrid --out triage.json cases.csv
run out triage predict --model triage.json cases.csv
awk -F, 'BEGIN { print "note" } NR > 1 { print "Fever and a dry cough but no chest pain" }' cases.csv >notes.csv
run out triage symptoms --text note notes.csv
awk -F, -v OFS=, 'BEGIN { print "ward,level,hour" } $4 == "admit" { print $8, $9, substr($1, 12, 2) }' events.csv >small.csv
run out net learn --out net.json small.csv
run out net show net.json
run out net fit --out refitted.json net.json small.csv
run out net sample net.json
run out net query --target level net.json small.csv

serve "serve, from nothing"
run out ready
run out send events.csv
ask "/api/v1/events?wait=stored" -H 'Content-Type: application/x-ndjson' -d ''
run out report --from 2026-01-05 --through 2026-02-03
for format in csv jsonl parquet; do run out export --format "$format"; done
run out model try adapted.json
run out patient export "$patient"
run alerts.json alerts list --json --state open
alert=$(first_id alerts.json)
for route in stays stays/"$stay"{,?known_at=2026-02-03T00:00:00Z,/{chart,sets,events,forecasts,outlook,trajectory,explanation,risk-assessment}} \
  alerts{,?state=open,?stay="$stay",/"$alert"} deliveries wards occupancy{,?days=28,/history,/record} drugs model{,/drift,/scorecard,/standing} \
  report?from=2026-01-05 record configuration sessions tokens rejections unmapped status audit patients/"$patient" catalogue triage me fhir/metadata; do
  ask "/api/v1/$route"
done
ask "/api/v1/stays/$stay/what-if" --json '{"events":[{"code":"spo2","value":88}]}'
ask /api/v1/triage/triage --json "{\"stay\":\"$stay\"}"
ask /api/v1/occupancy --json '{"days":28,"admissions":0.2}'
ask "/api/v1/alerts/$alert/ack" -X POST
once "/api/v1/stays/$stay/observations" --json '{"id":"survey","events":[{"code":"heart_rate","value":80}]}'
request "/api/v1/stays/$stay/sets" >used
set=$(grep -o '"id":"[^"]*survey[^"]*"' answer | cut -d'"' -f4)
once "/api/v1/stays/$stay/sets/$set" --json '{"changes":[{"code":"heart_rate","was":80,"value":82}]}'
ask /api/v1/fhir/Patient/survey -X PUT --json '{"resourceType":"Patient","id":"survey","gender":"female"}'
reading='{"resourceType":"Observation","id":"survey","status":"final","subject":{"reference":"Patient/survey"},"effectiveDateTime":"2026-02-03T08:00:00Z",
  "code":{"coding":[{"system":"http://loinc.org","code":"8867-4"}]},"valueQuantity":{"value":80,"unit":"/min"}}'
ask /api/v1/fhir/Observation --json "$reading"
ask /api/v1/fhir --json '{"resourceType":"Bundle","type":"transaction","entry":[{"request":{"method":"POST","url":"Observation"},"resource":'"$reading}]}"
ask /api/v1/deliveries/replay --json '{}'
ask /api/v1/rejections/dismiss?source=survey -X POST
for page in "" signin board wall handover wards admit stays/"$stay"{,/{sets,sets/"$set",observations,care,outcomes,place,concern}} alerts{,/"$alert"{,/answered}} \
  planner reports triage model feeds admin{,/people,/audit,/paging,/configuration} metrics healthz openapi.json; do
  ask "/$page"
done
submit "/stays/$stay/observations" heart_rate=84 resp_rate=16
submit "/stays/$stay/sets/$set" heart_rate=83
submit "/stays/$stay/care" do=care spo2_scale=2
submit "/stays/$stay/outcomes" outcome=cardiac_arrest
submit "/stays/$stay/place" do=move "ward=$ward" level=ward bed=moved
submit "/stays/$stay/concern" priority=high reason=survey
submit /admit number=by-hand name=Survey "ward=$ward" level=ward bed=admitted
submit "/triage?stay=$stay"
submit /admin/people name=by-form role=planner
submit /admin/configuration
once "/stays/$stay/what-if" -d spo2=88
once "/alerts/$alert" -d action=snooze -d for=1h -d reason=survey
for form in replay dismiss redeliver; do once "/feeds/$form" -d source=survey; done
run out model
for command in model\ {show,drift,scorecard} rejects\ {list,unmapped,replay} audit "token list"; do run out $command; done
run raised.json alerts raise --json --reason survey "$stay"
raised=$(first_id raised.json)
run out alerts ack "$raised"
run out alerts undo "$raised"
run out alerts snooze --reason survey "$raised"
run out alerts review --found expected --did observe "$raised"
run out alerts resolve --reason survey "$raised"
run out token create --role planner survey
run out token revoke survey
run out config reload
for command in dismiss "load adapted.json" rollback unload "load model.json"; do run out model $command; done
run out backup "${storage[@]}" backup.zip
kill "$server"
wait "$server"
run out check --data data
serve "serve, again"
run out patient erase --yes "$patient"
kill "$server"
wait "$server"
rm -r data
run out restore "${storage[@]}" backup.zip
