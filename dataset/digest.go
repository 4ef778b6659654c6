package dataset

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// Digest identifies a bundle by its content, in 64 hexadecimal digits. It does
// not depend on the order of nodes, edges or rows, nor on how they are stored.
func Digest(b *schema.Bundle) string { return digest(Canonical(b)) }

// Canonical returns b as a dataset gives it back. Whatever order its maker left
// could hint at the answer, and is gone.
func Canonical(b *schema.Bundle) *schema.Bundle {
	c := &schema.Bundle{Case: b.Case, Telemetry: b.Sorted()}
	hasNoPoints := func(s schema.Series) bool { return len(s.Times) == 0 }
	for _, table := range schema.Tables(b.Format) {
		if table.Series != nil {
			series := table.Series(&c.Telemetry)
			*series = slices.DeleteFunc(slices.Clone(*series), hasNoPoints)
		}
	}
	guessMeanings(c.Metrics)
	c.Topology.Nodes = slices.SortedFunc(slices.Values(b.Topology.Nodes), func(a, b schema.Node) int {
		return strings.Compare(a.Name, b.Name)
	})
	c.Topology.Edges = slices.SortedFunc(slices.Values(b.Topology.Edges), func(a, b schema.Edge) int {
		return cmp.Or(strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	})
	return c
}

// guessMeanings fills in those that are unset, as all are in format 1.
func guessMeanings(metrics []schema.Series) {
	type named struct{ name, unit string }
	guessed := map[named]schema.Meaning{}
	for i := range metrics {
		s := &metrics[i]
		if s.Meaning != (schema.Meaning{}) {
			continue
		}
		meaning, known := guessed[named{s.Name, s.Unit}]
		if !known {
			meaning = schema.GuessMeaning(s.Name, s.Unit)
			guessed[named{s.Name, s.Unit}] = meaning
		}
		s.Meaning = meaning
	}
}

func digest(b *schema.Bundle) string {
	sum := sha256.New()
	h := hasher{bufio.NewWriter(sum), objectTexts{}}
	// Only a setting that is no bool, number or string fails to encode, and Add
	// refuses that.
	head, _ := json.Marshal(b.Case)
	h.text(string(head))

	for _, table := range schema.Tables(b.Format) {
		h.table(table, &b.Telemetry)
	}
	h.w.Flush()
	return hex.EncodeToString(sum.Sum(nil))
}

// A hasher feeds a hash, which takes every write.
type hasher struct {
	w       *bufio.Writer
	objects objectTexts
}

func (h hasher) table(table schema.Table, t *schema.Telemetry) {
	rows := table.Len(t)
	h.number(uint64(rows))
	for row := range rows {
		for _, c := range table.Columns {
			field := c.Field(t, row)
			if kindOf(field) == textKind {
				h.text(h.objects.textOf(field))
			} else {
				h.number(uint64(*integerOf(field)))
			}
		}
		if table.Series != nil {
			h.points((*table.Series(t))[row])
		}
	}
}

func (h hasher) points(s schema.Series) {
	h.number(uint64(len(s.Times)))
	for _, t := range s.Times {
		h.number(uint64(t))
	}
	for _, v := range s.Values {
		h.number(math.Float64bits(v))
	}
}

func (h hasher) number(n uint64) {
	_, _ = h.w.Write(binary.LittleEndian.AppendUint64(h.w.AvailableBuffer(), n))
}

func (h hasher) text(s string) {
	h.number(uint64(len(s)))
	_, _ = h.w.WriteString(s)
}
