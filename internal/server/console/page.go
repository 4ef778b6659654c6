package console

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const rowsOnPage = 100

// A Page is a template of the folder pages, with what fills it.
type Page struct {
	Template, Title string
	// Status is 200 if it is 0.
	Status int
	// Live makes the browser fetch the page again, until it is not.
	Live bool
	// Bare leaves out the links to the other views.
	Bare bool
	// Turn and Resets count what has been done in a game. Stale says that the last
	// move came from an older turn, and was not played.
	Turn, Resets int
	Stale        bool
	Data         any
	// location, if set, is where to go instead.
	location string
}

var templates = sync.OnceValue(func() map[string]*template.Template {
	frame := template.Must(template.New("frame.html").Funcs(template.FuncMap{
		"line": text.Line, "lines": text.Block, "count": text.Count, "escape": url.PathEscape,
		"list":    func(items ...string) []string { return items },
		"choice":  func(chosen string, of []string) choice { return choice{chosen, of} },
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"words":   func(name string) string { return text.Line(strings.ReplaceAll(name, "_", " ")) },
		"clock":   clock, "pairs": spellPairs, "step": sliderStep,
	}).ParseFS(files, "pages/frame.html"))
	byName := map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/*.html")
	for _, name := range names {
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(frame.Clone()).ParseFS(files, name))
	}
	return byName
})

func clock(t schema.Time) string { return t.UTC().Format(time.TimeOnly) }

// sliderStep is fine enough that a slider does not round its value.
func sliderStep(value float64) string {
	if math.Round(100*value)/100 == value {
		return "0.01"
	}
	return "any"
}

// A choice is the options of a select.
type choice struct {
	Chosen string
	Of     []string
}

func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.location != "" {
		http.Redirect(w, r, p.location, http.StatusSeeOther)
		return
	}
	var b bytes.Buffer
	err := templates()[p.Template].Execute(&b, struct {
		Page
		URL address
	}{p, address{r.URL}})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(p.Status, http.StatusOK))
	_, _ = b.WriteTo(w)
}

// An address is that of the page being rendered.
type address struct{ *url.URL }

// Get returns a parameter.
func (a address) Get(key string) string { return a.Query().Get(key) }

// On reports whether a parameter is a switch that is on.
func (a address) On(key string) bool {
	on, _ := strconv.ParseBool(a.Get(key))
	return on
}

// Without returns the parameters that a form must carry, given those that it has fields
// for. Like With, it leads to the first page of a list.
func (a address) Without(fields []string) url.Values {
	q := a.Query()
	q.Del("page")
	for _, key := range fields {
		q.Del(key)
	}
	return q
}

// Under reports whether the page belongs to a section, such as "/cases".
func (a address) Under(section string) bool { return strings.HasPrefix(a.Path+"/", section+"/") }

// With returns the address with keys set to values, or removed for an empty one.
// It leads to the first page of a list unless it names another.
func (a address) With(keysAndValues ...any) string {
	q := a.Query()
	q.Del("page")
	for pair := range slices.Chunk(keysAndValues, 2) {
		q.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	for key := range q {
		if q.Get(key) == "" {
			q.Del(key)
		}
	}
	return strings.TrimSuffix(a.EscapedPath()+"?"+q.Encode(), "?")
}

// A pager says which part of a list is shown, counting from 1.
type pager struct {
	From, To, Total int
	Previous, Next  string
}

// paged returns the items on the page that the request asks for, or on the nearest.
func paged[T any](r *http.Request, items []T, size int) ([]T, pager) {
	page, _ := strconv.Atoi(r.Form.Get("page"))
	page = max(1, min(page, (len(items)+size-1)/size))
	p := pager{From: (page-1)*size + 1, To: min(page*size, len(items)), Total: len(items)}
	if page > 1 {
		p.Previous = address{r.URL}.With("page", page-1)
	}
	if p.To < p.Total {
		p.Next = address{r.URL}.With("page", page+1)
	}
	return items[p.From-1 : p.To], p
}
