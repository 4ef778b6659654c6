package dataset

import (
	"encoding/json"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/parquet"
	pqschema "github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/rcabench/rcabench/schema"
)

func fileOf(table schema.Table) string { return string(table.Signal) + ".parquet" }

// A column is one of a Parquet file: a table's own, or the time or value of a point.
type column struct {
	schema.Column
	kind kind
}

type kind int

const (
	textKind kind = iota
	timeKind
	integerKind
	realKind
)

// columnsOf lists the columns of a table's file. Those of a point have no Field.
func columnsOf(table schema.Table) []column {
	var blank schema.Telemetry
	table.Make(&blank, 1)
	var columns []column
	if table.Series != nil {
		columns = append(columns, column{schema.Column{Name: "time"}, timeKind})
	}
	for _, c := range table.Columns {
		columns = append(columns, column{c, kindOf(c.Field(&blank, 0))})
	}
	if table.Series != nil {
		columns = append(columns, column{schema.Column{Name: "value"}, realKind})
	}
	return columns
}

func kindOf(field any) kind {
	switch field.(type) {
	case *schema.Time:
		return timeKind
	case *int64:
		return integerKind
	}
	return textKind
}

func parquetSchema(columns []column) *pqschema.GroupNode {
	var fields pqschema.FieldList
	for _, c := range columns {
		var logical pqschema.LogicalType = pqschema.NoLogicalType{}
		physical, repetition := parquet.Types.Int64, parquet.Repetitions.Required
		switch c.kind {
		case timeKind:
			logical = pqschema.NewTimestampLogicalType(true, pqschema.TimeUnitMicros)
		case realKind:
			physical = parquet.Types.Double
		case textKind:
			logical, physical = pqschema.StringLogicalType{}, parquet.Types.ByteArray
		}
		if c.Optional {
			repetition = parquet.Repetitions.Optional
		}
		node, err := pqschema.NewPrimitiveNodeLogical(c.Name, repetition, logical, physical, -1, -1)
		fields = append(fields, pqschema.Must(node, err))
	}
	return pqschema.MustGroup(pqschema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1))
}

// integerOf returns a field of timeKind or integerKind.
func integerOf(field any) *int64 {
	if t, isTime := field.(*schema.Time); isTime {
		return (*int64)(t)
	}
	return field.(*int64)
}

const noPairs = "{}"

// textOf returns a field of textKind as it is stored. Pairs are a JSON object.
func textOf(field any) string {
	var pairs schema.Pairs
	switch field := field.(type) {
	case *string:
		return *field
	case *schema.Pairs:
		pairs = *field
	case *map[string]string:
		pairs = schema.PairsOf(*field)
	}
	if pairs.IsZero() {
		return noPairs
	}
	return pairs.String()
}

// objectTexts remembers the text of the maps that it has lately seen, by their address,
// since many spans share one. It must not outlive them, or a change to one.
type objectTexts map[uintptr]string

const maxObjectTexts = 1 << 14

func (seen objectTexts) textOf(field any) string {
	m, isMap := field.(*map[string]string)
	if !isMap {
		return textOf(field)
	}
	address := reflect.ValueOf(*m).Pointer()
	if seen[address] == "" {
		if len(seen) == maxObjectTexts {
			clear(seen)
		}
		seen[address] = textOf(field)
	}
	return seen[address]
}

// A textSetter fills fields of textKind. It decodes each JSON object once, so rows
// with equal pairs share them.
type textSetter struct {
	maps  map[string]map[string]string
	pairs map[string]schema.Pairs
}

func newTextSetter() textSetter {
	return textSetter{maps: map[string]map[string]string{}, pairs: map[string]schema.Pairs{}}
}

func (s textSetter) set(field any, text string) error {
	switch field := field.(type) {
	case *string:
		*field = text
	case *schema.Pairs:
		return decodeOnce(s.pairs, asPairs, text, field)
	case *map[string]string:
		return decodeOnce(s.maps, asMap, text, field)
	}
	return nil
}

func decodeOnce[T any](decoded map[string]T, decode func(string) (T, error), text string, field *T) (err error) {
	value, known := decoded[text]
	if !known {
		value, err = decode(text)
		decoded[text] = value
	}
	*field = value
	return err
}

func asPairs(text string) (schema.Pairs, error) {
	m, err := asMap(text)
	return schema.PairsOf(m), err
}

func asMap(text string) (m map[string]string, err error) {
	if text == noPairs {
		return nil, nil
	}
	if m = plainObject(text); m == nil {
		err = json.Unmarshal([]byte(text), &m)
	}
	return m, err
}

// plainObject reads a compact JSON object of texts that need no escapes, or returns nil.
// Nearly every span's attributes are one, and encoding/json is slow at them.
func plainObject(text string) map[string]string {
	needsCare := func(r rune) bool { return r == '\\' || r < ' ' || r == utf8.RuneError }
	parts := strings.Split(text, `"`)
	last := len(parts) - 1
	if last%4 != 0 || parts[0] != "{" || parts[last] != "}" || strings.ContainsFunc(text, needsCare) {
		return nil
	}
	m := make(map[string]string, last/4)
	for i := 0; i < last; i += 4 {
		if parts[i+2] != ":" || i > 0 && parts[i] != "," {
			return nil
		}
		m[parts[i+1]] = parts[i+3]
	}
	return m
}
