package witness

import (
	"fmt"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func TestAReplyHoldsOnlyWhatItShowed(t *testing.T) {
	b, truth := testenv.Sample(0)
	const cause, shift = "payment-db", -time.Hour
	truth.Evidence = []schema.Evidence{
		{Signal: schema.Logs, Node: cause, Selector: schema.Selector{Text: "no free worker"}, Window: b.Incident},
		{Signal: schema.Logs, Node: cause, Selector: schema.Selector{Text: "a line that noise took"}, Window: b.Incident},
	}
	shown := query.Retime(b, func(at schema.Time) schema.Time { return at.Add(shift) })
	for name, c := range map[string]struct {
		query schema.Query
		// want has the evidence that the reply holds, and the causes seen.
		want string
	}{
		"its logs":               {schema.Query{Signal: schema.Logs, Node: cause}, "[0] [payment-db]"},
		"another node's":         {schema.Query{Signal: schema.Logs, Node: "cart"}, "[] []"},
		"before the fault":       {schema.Query{Signal: schema.Logs, Node: cause, End: shown.Reference.End - 1}, "[] []"},
		"the words in the query": {schema.Query{Signal: schema.Logs, Node: cause, Text: "no free worker at all"}, "[] []"},
		"its failing spans":      {schema.Query{Signal: schema.Traces, Node: cause}, "[] [payment-db]"},
		"its healthy spans":      {schema.Query{Signal: schema.Traces, Node: cause, End: shown.Reference.End - 1}, "[] []"},
		"a bad query":            {schema.Query{Signal: "weather", Node: cause}, "[] []"},
	} {
		w := NewBrief(b, truth).Watch(&shown.Case, shift)
		w.Note("r1", []schema.Result{query.Answer(shown, c.query)})
		g := w.Grounds([]schema.Citation{{Reply: "r1"}, {Reply: "r1"}, {Reply: "r2"}})
		if got := fmt.Sprint(g.Replies[0].Evidence, g.Seen); got != c.want || len(g.Replies) != 1 || fmt.Sprint(g.Available) != "[0]" {
			t.Errorf("%s: got %+v, want %s", name, g, c.want)
		}
	}
}
