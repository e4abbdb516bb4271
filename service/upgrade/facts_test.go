package upgrade

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// facts are answers taken apart into single values, under names such as "GET /stays/well: latest.spo2.value".
type facts map[string]any

// identifiers names the member that identifies an item of each list, so that a further
// item shifts no other. A list that is not named here must keep its order and its length.
var identifiers = map[string]string{
	"alerts": "id", "history": "key", "notices": "key", "deliveries": "key", "forecasts": "as_of",
	"audit": "time", "tokens": "id", "rejections": "id",
}

func (f facts) add(name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for member, inner := range value {
			f.add(name+"."+member, inner)
		}
	case []any:
		identifier, identified := identifiers[name[strings.LastIndex(name, ".")+1:]]
		if !identified {
			f[name+".length"] = float64(len(value))
		}
		for i, item := range value {
			var key any = i
			if object, ok := item.(map[string]any); ok && identified {
				key = object[identifier]
			}
			f.add(fmt.Sprintf("%s[%v]", name, key), item)
		}
	default:
		f[name] = value
	}
}

// addAnswer adds an HTTP answer.
func (f facts) addAnswer(t *testing.T, name string, status int, answer []byte) {
	t.Helper()
	f[name+": http_status"] = float64(status)
	if status < 300 {
		var value any
		check(t, json.Unmarshal(answer, &value))
		f.add(name+": ", value)
	}
}

// addTable adds a command's CSV output.
func (f facts) addTable(name string, output []byte) {
	rows := must(csv.NewReader(bytes.NewReader(output)).ReadAll())
	f[name+": rows"] = float64(len(rows) - 1)
	for i, row := range rows[1:] {
		for j, cell := range row {
			var value any = cell
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				value = number
			}
			f[fmt.Sprintf("%s: row %d, %s", name, i+1, rows[0][j])] = value
		}
	}
}

// compare reports each of the release's facts that users rely on and that is now different or absent.
// Each pattern must match some whole name, so that a slip in one cannot turn its check off.
func compare(t *testing.T, release, now facts, reliedOn ...string) {
	t.Helper()
	var differences []string
	names := slices.Sorted(maps.Keys(release))
	for _, pattern := range reliedOn {
		matches, compared := regexp.MustCompile("^(?:"+pattern+")$").MatchString, 0
		for _, name := range names {
			if !matches(name) {
				continue
			}
			compared++
			if got, present := now[name]; !present {
				differences = append(differences, fmt.Sprintf("%s was %v, and is gone", name, release[name]))
			} else if !same(release[name], got) {
				differences = append(differences, fmt.Sprintf("%s was %v, and is now %v", name, release[name], got))
			}
		}
		if compared == 0 {
			t.Errorf("none of the release's answers matches %s", pattern)
		}
	}
	if len(differences) > 0 {
		t.Errorf("%d values differ from the release's, first:\n%s", len(differences), strings.Join(differences[:min(len(differences), 25)], "\n"))
	}
}

// same allows for the rounding that differs between processors.
func same(a, b any) bool {
	x, isNumber := a.(float64)
	y, isNumberToo := b.(float64)
	if isNumber && isNumberToo {
		return math.Abs(x-y) <= 1e-9
	}
	return a == b
}
