package logline

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rcabench/rcabench/schema"
)

func TestTemplates(t *testing.T) {
	frames := func(n int) string { return strings.Repeat("\n\tat a.B.c(B.java:1)", n) }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"took 1.5s", "took 20ms", true},
		{"id 0af76519-abcd-ef43-dead-eb211c80319c", "id 1bf76519-beef-0f43-1ead-eb211c80319c", true},
		{"status 200", "status 503", false},
		{"dial db:5432", "dial cache:6379", false},
		{"failed\nx.AException: a" + frames(3), "failed\nx.AException: a" + frames(40), true},
		{"failed" + frames(40) + "\nKeyError: a", "failed" + frames(40) + "\nTypeError: a", false},
	} {
		templater := NewTemplater(2)
		if same := templater.Template(&schema.Log{Message: c.a}) == templater.Template(&schema.Log{Message: c.b}); same != c.same {
			t.Errorf("%q and %q: the same is %v", c.a, c.b, same)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add(strings.Repeat("İé Error: ", 80), "error")
	f.Add(strings.Repeat("Ⱥ", 200)+"x\n  y\nKeyError", "x")
	f.Fuzz(func(t *testing.T, message, wanted string) {
		if got := Excerpt(message, wanted); len(got) > 2000 || utf8.ValidString(message) && !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}
