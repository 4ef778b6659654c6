package episode

import (
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// recall answers a round of queries from the frozen case, as a diagnosis would. The
// case is proven to be decidable from those rows, and inspections show only some.
func (c *Case) recall(o Options, request string) (sight, error) {
	queries, err := query.Parse(request)
	if err != nil {
		return sight{}, err
	}
	if len(queries) > schema.MaxQueries {
		return sight{}, fmt.Errorf("%d queries (want at most %d)", len(queries), schema.MaxQueries)
	}
	b := c.incident.Bundle
	if o.Degrade != nil {
		b = o.Degrade(b)
	}
	b = o.shifted(b)

	var v sight
	var headings []string
	for _, q := range queries {
		r := query.Answer(b, q)
		heading, _, _ := strings.Cut(r.Text, "\n")
		headings = append(headings, strings.TrimPrefix(heading, "## "))
		body, _, _ := strings.Cut(r.Text, query.RowsNote)
		v.Details.Text += body
		v.Details.Alerts = append(v.Details.Alerts, r.Alerts...)
		v.Details.Events = append(v.Details.Events, r.Events...)
		v.note(r)
	}
	v.Summary = text.Line("queried " + strings.Join(headings, "; "))
	return v, nil
}
