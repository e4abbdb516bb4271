package clinical

import (
	"slices"
	"strings"
	"testing"
)

func scoreOf(readings string, at float64) Score {
	lines := []string{"0 admit"}
	for reading := range strings.FieldsSeq(readings) {
		reading, when, timed := strings.Cut(reading, "@")
		if !timed {
			when = "1"
		}
		lines = append(lines, when+" observation "+reading)
	}
	return NEWS2(gather(lines...).Charts()[0], hour(at), NEWS2Window)
}

func TestNEWS2BandEdges(t *testing.T) {
	for prefix, edges := range map[string]string{
		"resp_rate=":                       "8:3 9:1 11:1 12:0 20:0 20.4:0 20.5:2 21:2 24:2 25:3 >24:3",
		"spo2=":                            "91:3 92:2 93:2 94:1 95:1 96:0 <92:3",
		"spo2_scale=2 oxygen=air spo2=":    "83:3 84:2 85:2 86:1 87:1 88:0 92:0 93:0 100:0",
		"spo2_scale=2 oxygen=oxygen spo2=": "83:5 84:4 85:4 86:3 87:3 88:2 92:2 93:3 94:3 95:4 96:4 97:5",
		"systolic_bp=":                     "90:3 91:2 100:2 101:1 110:1 111:0 219:0 220:3",
		"heart_rate=":                      "40:3 41:1 50:1 51:0 90:0 91:1 110:1 111:2 130:2 131:3",
		"temperature=":                     "35:3 35.1:1 36:1 36.1:0 38:0 38.04:0 38.05:1 38.1:1 39:1 39.1:2",
		"consciousness=":                   "A:0 C:3 V:3 P:3 U:3",
		"gcs=":                             "14:3 15:0",
		"fio2=":                            "21:0 24:2",
		"oxygen_flow=":                     "0:0 0.25:2",
	} {
		for edge := range strings.FieldsSeq(edges) {
			value, points, _ := strings.Cut(edge, ":")
			if got := scoreOf(prefix+value, 1).Total; got != int(points[0]-'0') {
				t.Errorf("%s%s scores %d, want %s", prefix, value, got, points)
			}
		}
	}
}

func TestNEWS2AssemblesASet(t *testing.T) {
	score := scoreOf("temperature=40@0 resp_rate=30@2 resp_rate=22@5 heart_rate=35@6 heart_rate=70@6 gcs=9@6 consciousness=A@7 spo2=80@14", 13)
	if want := []string{"spo2", "oxygen", "systolic_bp", "temperature"}; !slices.Equal(score.Missing, want) {
		t.Errorf("missing %v, want %v", score.Missing, want)
	}
	if score.Total != 5 || !score.Red || !score.Time.Equal(hour(7)) {
		t.Errorf("got %+v, want 2 for breathing and 3 for the worse pulse, as of hour 7", score)
	}
}

func TestAnySignOfOxygenCounts(t *testing.T) {
	for readings, want := range map[string]int{
		"fio2=40 oxygen_flow=0":                      2,
		"fio2=21 oxygen_flow=2":                      2,
		"oxygen=air oxygen_flow=2":                   2,
		"fio2=40@1 oxygen_flow=0@1.1":                2,
		"fio2=40@1 oxygen_flow=0@2":                  0,
		"oxygen_flow=2@1 oxygen=air@1.1":             0,
		"oxygen_flow=2@1 oxygen=air@1.1 fio2=21@1.2": 0,
	} {
		if got := scoreOf(readings, 3).Total; got != want {
			t.Errorf("%s scores %d, want %d", readings, got, want)
		}
	}
}
