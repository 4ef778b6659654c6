package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rcabench/rcabench/internal/server/console"
)

// A docRoute is an operation of the OpenAPI document, as /docs shows it.
type docRoute struct {
	*huma.Operation
	In, Out []docField
	// Example is a body or, for a GET, a query.
	Example string
}

// A docField links to the shape that Ref names, if any.
type docField struct{ Name, Type, Ref, About string }

// routeOrder is that in which a client needs the routes.
var routeOrder = []string{"/health", "/tasks", "/episode/reset", "/episode/step", "/episode/trajectory", "/episode/close", "/reset", "/step", "/state", "/grader", "/baseline",
	"/env/reset", "/env/step", "/env/close", "/env/tools"}

// docsPage renders the document on the server, so that it needs no network.
func docsPage(doc *huma.OpenAPI, bare bool) console.Page {
	groups, shapes := map[string][]docRoute{}, map[string][]docField{}
	schemas := doc.Components.Schemas
	for name, s := range schemas.Map() {
		shapes[name] = fieldsOf(s)
	}
	for _, p := range slices.SortedFunc(maps.Keys(doc.Paths), func(a, b string) int { return slices.Index(routeOrder, a) - slices.Index(routeOrder, b) }) {
		r := docRoute{Operation: cmp.Or(doc.Paths[p].Get, doc.Paths[p].Post)}
		r.Out = shapes[path.Base(r.Responses["200"].Content["application/json"].Schema.Ref)]
		query := url.Values{}
		for _, param := range r.Parameters {
			r.In = append(r.In, docField{Name: param.Name, Type: "in the " + param.In, About: param.Schema.Description})
			if len(param.Schema.Examples) > 0 {
				query.Set(param.Name, fmt.Sprint(param.Schema.Examples[0]))
			}
		}
		if r.Example = query.Encode(); r.RequestBody != nil {
			body := schemas.SchemaFromRef(r.RequestBody.Content["application/json"].Schema.Ref)
			r.In, r.Example = append(fieldsOf(body), r.In...), exampleOf(body)
		}
		groups[r.Tags[0]] = append(groups[r.Tags[0]], r)
	}
	return console.Page{Template: "docs", Title: "API", Bare: bare, Data: map[string]any{"About": doc.Info.Description, "Groups": groups, "Shapes": shapes}}
}

func exampleOf(s *huma.Schema) string {
	example := map[string]any{}
	for name, field := range s.Properties {
		if len(field.Examples) > 0 {
			example[name] = field.Examples[0]
		}
	}
	data, _ := json.MarshalIndent(example, "", "  ")
	return string(data)
}

func fieldsOf(s *huma.Schema) (fields []docField) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		p := s.Properties[name]
		f := docField{Name: name, Type: cmp.Or(p.Type, "any"), About: p.Description}
		if len(p.Enum) > 0 {
			f.About = strings.TrimSpace(f.About + " " + strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Enum), "[]"), " ", ", "))
		}
		switch {
		case p.Ref != "":
			f.Type, f.Ref = "", path.Base(p.Ref)
		case p.Items != nil && p.Items.Ref != "":
			f.Type, f.Ref = "list of", path.Base(p.Items.Ref)
		case p.Items != nil:
			f.Type = "list of " + p.Items.Type + "s"
		case p.Nullable:
			f.Type += " or null"
		}
		fields = append(fields, f)
	}
	return fields
}
