package draft

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var bareWord = regexp.MustCompile(`^[A-Za-z][\w.]*( (or|and|=) [A-Za-z][\w.]*)*$`)

// scalar writes text as YAML reads it back.
func scalar(text string) string {
	if bareWord.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	parts := make([]string, len(texts))
	for i, text := range texts {
		parts[i] = scalar(text)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func object(members map[string]string) string { return objectOf(members, scalar) }

func objectOf[V any](members map[string]V, write func(V) string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, scalar(key)+": "+write(members[key]))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// remark joins the parts that are not empty into a comment, which an export's text cannot break out of.
func remark(parts ...string) string {
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	return "# " + strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return ' '
		}
		return c
	}, text)
}

func rows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return strconv.Itoa(n) + " rows"
}

func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }

// tally counts texts. The zero value is ready.
type tally struct {
	counts map[string]*int
}

// add counts a text, unless it is new and there are already so many.
func (t *tally) add(text string, most int) { t.addTimes(text, 1, most) }

func (t *tally) addTimes(text string, n, most int) {
	if count := t.counts[text]; count != nil {
		*count += n
	} else if len(t.counts) < most {
		if t.counts == nil {
			t.counts = map[string]*int{}
		}
		t.counts[strings.Clone(text)] = new(n)
	}
}

func (t *tally) addAll(other tally) {
	for text, count := range other.counts {
		t.addTimes(text, *count, mostItems)
	}
}

func (t *tally) count(text string) int { return *cmp.Or(t.counts[text], new(0)) }

// commonest returns the texts, those with the highest counts first.
func (t *tally) commonest() []string {
	return slices.SortedFunc(maps.Keys(t.counts), func(a, b string) int { return cmp.Or(t.count(b)-t.count(a), cmp.Compare(a, b)) })
}

// where returns the commonest of the texts that pass a test.
func (t *tally) where(wanted func(string) bool) []string {
	return slices.DeleteFunc(t.commonest(), func(text string) bool { return !wanted(text) })
}
