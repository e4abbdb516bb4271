package api

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/metrics"
)

// config leaves out huma's documentation page, which loads from another site.
func config() huma.Config {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[clinical.Value](), reflect.TypeFor[value]())
	schemas.RegisterTypeAlias(reflect.TypeFor[metrics.Estimate](), reflect.TypeFor[estimate]())
	format := huma.Format{Marshal: writeJSON, Unmarshal: huma.DefaultJSONFormat.Unmarshal}
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{
				Title: "wardcast", Version: "1",
				Description: "Events in; forecasts, alerts and bed numbers out. Not a certified medical device.",
			},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{"token": {}}},
		},
		OpenAPIPath:   "/openapi",
		Formats:       map[string]huma.Format{jsonType: format, "json": format},
		DefaultFormat: jsonType,
		Transformers:  []huma.Transformer{nameCauses},
		// A misspelt filter or scenario must not pass for an answer.
		RejectUnknownQueryParameters: true,
	}
}

func (r route) operation(tag string) huma.Operation {
	method, relative, _ := strings.Cut(r.pattern, " ")
	roles := slices.DeleteFunc(slices.Clone(access.Roles), func(role access.Role) bool {
		return r.right != "" && !access.Principal{Role: role}.Can(r.right)
	})
	return huma.Operation{
		OperationID: r.id, Method: method, Path: "/api/v1" + relative, Tags: []string{tag},
		Summary: r.summary, Description: "Roles: " + strings.Trim(fmt.Sprint(roles), "[]") + ".",
	}
}

// schemaName tells apart the types that share a name, such as ForecastBand and PlanningBand.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if t.Name() == "" || pkg == "api" || pkg == "v2" || strings.EqualFold(pkg, name) {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// value stands in for clinical.Value, whose JSON is not its fields.
type value struct{}

func (value) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: `A number, a bound such as "<0.01", or a word. Null is no value`,
		AnyOf:       []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString, Nullable: true}},
	}
}

// estimate stands in for metrics.Estimate.
type estimate struct {
	Value *float64 `json:"value" doc:"Null if the cases do not define it"`
	Low   float64  `json:"low,omitempty"`
	High  float64  `json:"high,omitempty"`
}

// describeDrugs adds a forecast's members whose names depend on the model.
func describeDrugs(schemas huma.Registry) {
	schemas.Schema(reflect.TypeFor[forecast.Forecast](), false, "").AdditionalProperties = &huma.Schema{
		Type: huma.TypeNumber, Description: forecast.DrugPrefix + "NAME: the chance that a drug is given in the next 7 days. " +
			"p_outcome_NAME_12h and p_outcome_NAME_24h: the chance that a named outcome happens within so many hours",
	}
}
