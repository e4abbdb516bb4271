package api

import (
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/forecast"
)

// config leaves out huma's documentation page, which loads from another site.
func config() huma.Config {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[clinical.Value](), reflect.TypeFor[value]())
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
		Formats:       map[string]huma.Format{"application/json": format, "json": format},
		DefaultFormat: "application/json",
		// A misspelt filter or scenario must not pass for an answer.
		RejectUnknownQueryParameters: true,
	}
}

// writeJSON writes an empty list as [], never as null.
func writeJSON(w io.Writer, v any) error {
	err := json.MarshalWrite(w, v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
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

// schemaName tells apart the types that share a name, such as ForecastBand and OccupancyBand.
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
		Description: `A number, a bound such as "<0.01", or a word`,
		AnyOf:       []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString}},
	}
}

// describeDrugs adds a forecast's members whose names depend on the model.
func describeDrugs(schemas huma.Registry) {
	schemas.Schema(reflect.TypeFor[forecast.Forecast](), false, "").AdditionalProperties = &huma.Schema{
		Type: huma.TypeNumber, Description: forecast.DrugPrefix + "NAME: the chance that a drug is given in the next 7 days",
	}
}

// answers documents a route's 200 answer as some media types that are not JSON.
func answers(types ...string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		content := map[string]*huma.MediaType{}
		for _, name := range types {
			content[name] = &huma.MediaType{}
		}
		op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	}
}
