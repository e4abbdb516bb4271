package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

var (
	isEmergency = regexp.MustCompile(`(?i)^(ed|er|a ?& ?e|emergency( department| dept| room)?)$`)
	isAdmission = regexp.MustCompile(`(?i)^(admit|admitted|admission)$`)
	isYes       = regexp.MustCompile(`(?i)^(1|y|yes|true)$`)
	isNotGiven  = regexp.MustCompile(`(?i)\b(not (given|started|applied|administered)|held|hold|refused|omitted|rewritten|void|voided|rejected)\b`)
	isLocal     = regexp.MustCompile(`(?i)^(pr|tp|top|ih|inh|nu|nas|neb|ou|od|os|au)$|\b(rectal|topical|eyes?|ears?|nasal|inhal\w*|ophth\w*|otic|dwell|lock)\b`)
)

// notMoves filters out the rows that name no ward, or the emergency department: from there to intensive care is no decline on a ward.
func (s *source) notMoves() map[string][]string {
	unless, wards := map[string][]string{}, s.roles["ward"]
	if fullest := slices.MaxFunc(wards, func(a, b *column) int { return a.filled - b.filled }); fullest.filled < s.rows {
		unless[fullest.header] = []string{""}
	}
	if emergency := s.wards.where(func(ward string) bool { return isEmergency.MatchString(cmp.Or(s.wardNames.labelOf(ward), ward)) }); len(emergency) > 0 {
		unless[wards[0].header] = append(unless[wards[0].header], emergency...)
	}
	return unless
}

// addFilters leaves out the rows that are marked as errors or as not given, drugs that act locally, and specimens that it cannot tell from blood.
func (e *entry) addFilters() {
	v := known()
	drop := func(all columns, unwanted func(string) bool) {
		for _, c := range all {
			if values := c.values.where(unwanted); len(values) > 0 {
				e.unless[c.header] = values
			}
		}
	}
	drop(e.all.fitting(v.void), func(cell string) bool { return isYes.MatchString(table.Whole(cell)) })
	drop(e.all.fitting(v.status), isNotGiven.MatchString)
	drop(e.all.fitting(v.route), isLocal.MatchString)
	if specimen := e.role("specimen"); specimen != nil {
		drop(columns{specimen}, func(cell string) bool {
			return !feed.IsBlood(cell) && !(feed.Result{Specimen: []string{cell}}).RulesOut("sodium")
		})
		if e.unless[specimen.header] != nil {
			e.lines = append(e.lines, "# TODO: take each specimen that is blood off the list under unless")
		}
	}
	for _, c := range e.all.fitting(v.status) {
		if at, usual := e.usual["status"]; usual && at == c.at || len(c.values.where(table.Withdraws)) > 0 {
			e.columns["status"] = c.header
		}
	}
}

// addSpecimenRows joins a table to itself where a row of its own says whether a sample's blood gases are arterial.
func (e *entry) addSpecimenRows() {
	var says *item
	gases := false
	for _, it := range e.sorted() {
		variable := e.out.Site.Catalogue.Find(it.variable)
		if it.state == sure && variable != nil && variable.Group == clinical.VitalGroup {
			return
		}
		gases = gases || it.state == sure && slices.Contains([]string{"ph", "pao2", "paco2"}, it.variable)
		if says == nil && (&column{key: sheet.Key(it.title())}).fits(known().specimen) {
			says = it
		}
	}
	if says == nil || !gases || e.shape != long || e.role("specimen") != nil || e.role("patient") == nil || e.path == "-" {
		return
	}
	on := e.role("patient").header + " and " + e.role("time").header
	if id := e.all.fitting(known().specimenID).best(); id != nil {
		on = id.header
	}
	values, pattern := e.roles["value"], e.x.pattern(e.source)
	e.columns["specimen"] = strings.TrimSuffix(pattern, ".*") + "." + values[len(values)-1].header
	e.joins = append(e.joins, fmt.Sprintf("{file: %q, on: %s, where: {%s: [%q]}, earliest: %s} %s", pattern, scalar(on), scalar(e.role("code").header), says.code,
		scalar(e.role("time").header), remark("tells venous gases from arterial")))
}
