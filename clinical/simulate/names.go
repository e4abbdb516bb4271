package simulate

import "math/rand/v2"

// Family names are made so that nobody takes them for a real patient's.
var (
	women = [...]string{
		"Ada", "Amara", "Beatriz", "Chloe", "Dilys", "Edith", "Farah", "Greta", "Hana", "Ines",
		"Joyce", "Keiko", "Leila", "Mabel", "Nadia", "Olive", "Priya", "Rosa", "Sofia", "Yewande",
	}
	men = [...]string{
		"Arthur", "Bashir", "Carlos", "Dmitri", "Emeka", "Felix", "Gareth", "Hugo", "Idris", "Jonas",
		"Kenji", "Luca", "Milan", "Nikhil", "Omar", "Pavel", "Rafael", "Stefan", "Tomas", "Wei",
	}
	stems   = [...]string{"Sample", "Mock", "Test", "Demo", "Fiction", "Pretend", "Madeup", "Dummy", "Figment", "Example"}
	endings = [...]string{"ton", "field", "wood", "worth", "brook", "stone", "well", "by"}
)

func newName(r *rand.Rand) (name, sex string) {
	given, sex := &women, "female"
	if r.IntN(2) == 0 {
		given, sex = &men, "male"
	}
	return given[r.IntN(len(given))] + " " + stems[r.IntN(len(stems))] + endings[r.IntN(len(endings))], sex
}
