package query_test

import (
	"reflect"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// eachTime visits every time under v, and gives each empty slice an item on the way.
func eachTime(v reflect.Value, path string, visit func(path string, at reflect.Value)) {
	switch {
	case v.Type() == reflect.TypeFor[schema.Time]():
		visit(path, v)
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachTime(v.Index(0), path, visit)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				eachTime(v.Field(i), path+"."+field.Name, visit)
			}
		}
	}
}

func TestRetimeMovesEveryTimeOfACopy(t *testing.T) {
	b := &schema.Bundle{}
	eachTime(reflect.ValueOf(b).Elem(), "", func(_ string, at reflect.Value) { at.SetInt(5) })
	moved := query.Retime(b, func(at schema.Time) schema.Time { return at + 2 })
	for bundle, want := range map[*schema.Bundle]int64{b: 5, moved: 7} {
		eachTime(reflect.ValueOf(bundle).Elem(), "", func(path string, at reflect.Value) {
			if at.Int() != want {
				t.Errorf("%s is %d, want %d", path, at.Int(), want)
			}
		})
	}
}
