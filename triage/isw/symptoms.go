package isw

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/wardcast/wardcast/triage/table"
)

// symptoms lists each symptom's keywords. One that ends in * is a prefix.
var symptoms = []struct{ name, label, keywords string }{
	{"fever", "Fever", "fever*, feaver*, febrile, pyrexi*, high temperature"},
	{"cough", "Cough", "cough*"},
	{"sore_throat", "Sore throat", "sore throat, throat pain, throat discomfort, itchy throat, pharyngitis, pharyngalgia"},
	{"dyspnea", "Difficulty breathing", "dyspn*, breathless*, short of breath, shortness of breath, sob, difficulty breathing, " +
		"difficulty in breathing, difficult in breathing, trouble breathing, breathing difficult*, breathing problem*, respiratory distress"},
	{"runny_nose", "Runny nose", "runny nose, running nose, rhinorr*, coryza*, nasal discharge, nasal congestion, blocked nose, sneez*"},
	{"sputum", "Sputum", "sputum, phlegm, expectorat*"},
	{"headache", "Headache", "headache*, head ache*, heavy head"},
	{"body_pain", "Body pain", "myalgia*, arthralgia*, muscle pain*, muscle ache*, muscle cramp*, aching muscles, joint pain*, body pain*, body ache*, sore body, back pain"},
	{"fatigue", "Fatigue", "fatigue*, tired*, malaise, weakness, letharg*"},
	{"chills", "Chills", "chill, chills, rigor, rigors, shiver*"},
	{"chest_pain", "Chest pain", "chest pain*, chest discomfort, chest tightness, tight chest"},
	{"diarrhea", "Diarrhoea", "diarrh*"},
	{"nausea", "Nausea or vomiting", "nause*, vomit*"},
	{"anosmia", "Loss of smell or taste", "anosmia, ageusia, loss of smell, loss of taste, no sense of smell, no sense of taste"},
	{"appetite_loss", "Loss of appetite", "loss of appetite, poor appetite, no appetite, anorexia"},
}

// The words that deny what follows them, that deny what they follow, and that end a denial.
var (
	denials     = []string{"no", "not", "without", "denies", "denied", "deny", "denying", "never", "neither", "nor", "negative", "absence"}
	lateDenials = []string{"no", "none", "nil", "absent", "denied", "negative", "resolved", "free"}
	turns       = []string{"but", "however", "though", "although", "except", "apart", "only", "just", "has", "reports", "complains", "presents", "developed", "now", "then", "positive"}

	plainly = strings.NewReplacer("n't", " not", "n’t", " not", "afebrile", "; no fever;", "apyrexial", "; no fever;", "(-)", " absent;")
)

// Symptoms returns the symptoms that English text mentions, each as present or denied.
//
// A denial reaches to the end of its sentence or to a word such as "but". It
// crosses a comma only in a list that goes on to "or" or "nor": "no fever, cough
// or chills" denies all three, but "no fever, cough" reports a cough. After
// "denies" or "negative for", a list may go on to "and" too.
func Symptoms(text string) map[string]bool {
	found := map[string]bool{}
	text = plainly.Replace(strings.ToLower(text))
	for sentence := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(".;!?\n", r) }) {
		var phrases [][]string
		listEnd, formal := -1, strings.Contains(sentence, "denies") || strings.Contains(sentence, "negative for")
		for phrase := range strings.SplitSeq(sentence, ",") {
			words := strings.FieldsFunc(phrase, func(r rune) bool { return !unicode.IsLetter(r) })
			if slices.Contains(words, "or") || slices.Contains(words, "nor") || formal && slices.Contains(words, "and") {
				listEnd = len(phrases)
			}
			phrases = append(phrases, words)
		}
		denied := false
		for i, words := range phrases {
			denied = readPhrase(words, denied && i <= listEnd, found)
		}
	}
	return found
}

// readPhrase notes the symptoms among words, and returns whether a denial is still in force.
func readPhrase(words []string, denied bool, found map[string]bool) bool {
	for len(words) > 0 {
		name, length := keywordAt(words)
		switch word := words[0]; {
		case length > 0:
			after := words[length:]
			late := len(after) == 1 && slices.Contains(lateDenials, after[0]) || slices.Equal(after, []string{"not", "present"})
			found[name] = found[name] || !denied && !late
		case slices.Contains(denials, word):
			denied = true
		case slices.Contains(turns, word):
			denied = false
		}
		words = words[max(1, length):]
	}
	return denied
}

// keywordAt returns the symptom whose keyword starts words, and how many words that has.
func keywordAt(words []string) (name string, length int) {
	for _, k := range keywords()[words[0][0]] {
		if n := len(k.words); n <= len(words) && slices.Equal(k.words[:n-1], words[:n-1]) {
			if last := k.words[n-1]; last == words[n-1] || k.open && strings.HasPrefix(words[n-1], last) {
				return k.symptom, n
			}
		}
	}
	return "", 0
}

type keyword struct {
	symptom string
	words   []string
	open    bool
}

// keywords are listed by their first letter.
var keywords = sync.OnceValue(func() map[byte][]keyword {
	all := map[byte][]keyword{}
	for _, s := range symptoms {
		for text := range strings.SplitSeq(s.keywords, ", ") {
			stem, open := strings.CutSuffix(text, "*")
			all[stem[0]] = append(all[stem[0]], keyword{s.name, strings.Fields(stem), open})
		}
	}
	return all
})

// WithSymptoms adds a yes-or-no column for each symptom, read from a column of
// free text. A symptom that the text does not mention is absent; with no text it
// is unknown. Where the table has such a column already, only its gaps are filled.
func WithSymptoms(t *table.Table, column string) (*table.Table, error) {
	text, err := t.Need(column)
	if err != nil {
		return nil, err
	}
	read, found := map[string]map[string]bool{}, make([]map[string]bool, t.Len())
	for row := range found {
		if cell := text.Cell(row); cell != "" {
			if read[cell] == nil {
				read[cell] = Symptoms(cell)
			}
			found[row] = read[cell]
		}
	}
	for _, s := range symptoms {
		given := t.Column(s.name)
		t = t.With(s.name, func(row int) string {
			switch {
			case given != nil && given != text && given.Cell(row) != "":
				return given.Cell(row)
			case found[row] == nil:
				return ""
			case found[row][s.name]:
				return "yes"
			}
			return "no"
		})
	}
	return t, nil
}
