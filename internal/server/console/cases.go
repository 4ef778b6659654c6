package console

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
)

// The keys of the shelves whose cases a seed makes.
const (
	namedShelf      = "named"
	productionShelf = "production"
)

// A shelf is the cases of one source.
type shelf struct {
	Key, Title string
	Rows       []caseRow
}

// shelves leaves out the empty ones, and the results when there is a dataset.
func (c *console) shelves() []shelf {
	own := shelf{"dataset", "Dataset " + filepath.Base(c.cases.dir), c.cases.listed()}
	if len(own.Rows) == 0 {
		own = shelf{"results", "Cases of the results", c.cases.played()}
	}
	all := []shelf{own, {namedShelf, "Named scenarios", c.cases.scenarios()}, {productionShelf, "Production suite", productionRows()}}
	if strings.EqualFold(c.config.Benchmark.Suite, suite.Production) {
		slices.Reverse(all[1:])
	}
	return slices.DeleteFunc(all, func(s shelf) bool { return len(s.Rows) == 0 })
}

func (c *console) listCases(r *http.Request) (Page, error) {
	v := struct {
		Shelves             []shelf
		Shelf               shelf
		Rows                []caseRow
		Pager               pager
		Seed                int64
		Types, Difficulties []string
	}{Shelves: c.shelves(), Types: scenario.Types, Difficulties: scenario.Levels}
	v.Shelf = v.Shelves[max(0, slices.IndexFunc(v.Shelves, func(s shelf) bool { return s.Key == r.Form.Get("from") }))]
	key, err := keyOf("", r.Form)
	if err != nil {
		return Page{}, err
	}
	v.Seed = key.Seed
	words := strings.ToLower(strings.TrimSpace(r.Form.Get("q")))
	for _, row := range v.Shelf.Rows {
		if cmp.Or(r.Form.Get("type"), row.Type) == row.Type && cmp.Or(r.Form.Get("difficulty"), row.Difficulty) == row.Difficulty &&
			strings.Contains(strings.ToLower(row.ID+" "+row.Page.Name+" "+row.Page.Node), words) {
			v.Rows = append(v.Rows, row)
		}
	}
	v.Rows, v.Pager = paged(r, v.Rows, rowsOnPage)
	return Page{Template: "cases", Title: "Cases", Data: v}, nil
}
