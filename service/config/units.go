package config

import (
	"cmp"

	"github.com/goccy/go-yaml/ast"

	"github.com/wardcast/wardcast/clinical"
)

// resolveUnits reads the key units: the name of a system, or a map of variables' units with the system under "system".
func (d *document) resolveUnits(node ast.Node, catalogue *clinical.Catalogue) clinical.Units {
	if node == nil {
		return nil
	}
	var system string
	var exceptions map[string]string
	if node.Type() == ast.MappingType {
		d.decode(node, &exceptions)
		system = exceptions["system"]
		delete(exceptions, "system")
	} else {
		d.decode(node, &system)
	}
	units, err := catalogue.Units(cmp.Or(system, "catalogue"), exceptions)
	d.check(err, "units")
	return units
}
