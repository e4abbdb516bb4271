package criteria

import (
	_ "embed" // for the shipped rules
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/wardcast/wardcast/clinical"
)

//go:embed shipped.yaml
var shippedYAML []byte

// Shipped returns the rules that come with the program, in order of name. Do not change the result.
func Shipped() []*Rule { return shipped() }

var shipped = sync.OnceValue(func() (rules []*Rule) {
	var file struct{ Rules map[string]Definition }
	if err := yaml.UnmarshalWithOptions(shippedYAML, &file, yaml.Strict()); err != nil {
		panic(err)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Rules)) {
		rule, mistakes := Compile(name, file.Rules[name], clinical.Standard())
		if mistakes != nil {
			panic(fmt.Sprint(name, mistakes))
		}
		rules = append(rules, rule)
	}
	return rules
})
