package dashboards_test

import (
	"testing"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/service"
)

func TestResolvedAlertsGoWithThePatient(t *testing.T) {
	h := open(t, service.Options{})
	east, west := h.as("kim", access.Clinician, "east"), h.as("lee", access.Clinician, "west")
	h.send(crashing("08:00", "p1", "s1", "east", ""))
	id := east.get("/alerts?rule=news2").text("alerts.0.id")
	east.api(200, "POST /alerts/"+id+"/resolve", `{"reason":"seen"}`)
	east.get("/alerts?rule=news2&state=resolved").has("alerts.#=1")

	h.send("09:00,p1,s1,transfer,,,,west")
	west.get("/alerts?rule=news2&state=resolved").has("alerts.*.id=["+id+"]", "alerts.0.ward=west")
	west.get("/alerts?stay=s1&rule=news2&state=resolved").has("alerts.0.ward=west")
	west.get("/alerts/" + id)
	east.get("/alerts?rule=news2&state=resolved").has("alerts.#=0")
	east.api(403, "GET /alerts/"+id, "")
}
