package pages

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/segment"
)

// points writes a difference between two chances, in percentage points.
func points(d float64) string {
	return strings.Replace(fmt.Sprintf("%+.1f", 100*d), "-", "−", 1)
}

// figure writes a number to three digits, or to the nearest whole one.
func figure(x float64) string {
	if math.Abs(x) >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// lasting writes a length of time in one short unit.
func lasting(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "<1m"
	case d < 2*time.Hour:
		return strconv.Itoa(int(d/time.Minute)) + "m"
	case d < 2*clinical.Day:
		return strconv.Itoa(int(d/time.Hour)) + "h"
	}
	return strconv.Itoa(int(d/clinical.Day)) + "d"
}

func days(n float64) time.Duration { return time.Duration(n * float64(clinical.Day)) }

// words turns a name such as critical_lab into "Critical lab".
func words(name any) string {
	text := []rune(strings.ReplaceAll(fmt.Sprint(name), "_", " "))
	if len(text) > 0 {
		text[0] = unicode.ToUpper(text[0])
	}
	return string(text)
}

// exclusionWords describes a patient whom a rule leaves out.
func exclusionWords(why alerts.Exclusion) string {
	if why == alerts.Leave {
		return "on leave"
	}
	return strings.ReplaceAll(string(why), "_", " ")
}

var ruleNames = map[alerts.Rule]string{alerts.NEWS2: "NEWS2", alerts.CriticalLab: "Lab", alerts.CriticalVital: "Vital sign", alerts.Repeat: "Measure again", alerts.OwnLimit: "Own limits"}

func ruleName(rule alerts.Rule) string {
	if rule.Outcome() != "" || rule.Defined() {
		return rule.Label()
	}
	return cmp.Or(ruleNames[rule], words(rule))
}

var changeNames = map[alerts.Change]string{
	alerts.Called:  "Page due",
	alerts.Undone:  "Answer taken back",
	alerts.Joined:  "Joined to the patient's other alert",
	alerts.Retired: "Ended, as the rule was changed or removed",
	alerts.Expired: "Expired after a day on show",
}

// changeName says what happened to an alert, in words that "by" and a name can follow.
func changeName(n alerts.Notice) string {
	switch {
	case n.Change == alerts.Snoozed:
		return "Snoozed for " + length(n.SnoozedUntil.Sub(n.Updated))
	case n.Change == alerts.Moved && n.Bed != "":
		return "Moved to " + n.Ward + ", bed " + n.Bed
	case n.Change == alerts.Moved:
		return "Moved to " + n.Ward
	case n.Change == alerts.Discharged && n.Outcome != "":
		return "Stay ended: " + ending(n.Outcome)
	case n.Change == alerts.Discharged:
		return "Stay ended"
	}
	return cmp.Or(changeNames[n.Change], words(n.Change))
}

// length writes a length of time to the nearest minute: "1 h 30 min".
func length(d time.Duration) string {
	minutes := int(d.Round(time.Minute).Minutes())
	switch {
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	}
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}

var endings = map[clinical.Outcome]string{
	clinical.Alive:       "the patient was discharged",
	clinical.Died:        "the patient died",
	clinical.Transferred: "the patient went to another hospital",
	clinical.Readmitted:  "no discharge was received, so it is presumed to have ended by the patient's next admission",
}

// ending says how a stay ended, in words that a time can follow.
func ending(outcome clinical.Outcome) string { return endings[outcome] }

// priorityMark tells priorities apart without colour.
func priorityMark(p alerts.Priority) string { return strings.Repeat("!", p.Rank()) }

func stayPath(stay string) string { return "/stays/" + segment.Escape(stay) }

// inZone returns a function that writes times in a layout and zone.
func inZone(zone *time.Location, layout string) func(time.Time) string {
	return func(t time.Time) string { return t.In(zone).Format(layout) }
}

// fieldTime is the layout of a datetime-local input.
const fieldTime = "2006-01-02T15:04"
