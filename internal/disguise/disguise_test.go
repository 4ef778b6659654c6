package disguise

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// instants collects every set time in v, so that a field added to the schema and
// forgotten by the disguise fails the test.
func instants(v reflect.Value) (all []schema.Time) {
	switch {
	case v.Type() == reflect.TypeFor[schema.Time]() && v.Int() != 0:
		all = append(all, schema.Time(v.Int()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			all = append(all, instants(v.Field(i))...)
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			all = append(all, instants(v.Index(i))...)
		}
	}
	return all
}

func TestADisguiseChangesOnlyTimesAndIDs(t *testing.T) {
	sample := func() *schema.Bundle {
		b, _ := testenv.Sample(0)
		b.Traces[0].SpanID, b.Logs[0].TraceID = "00000000000000aa", b.Traces[0].TraceID
		b.Logs[0].Message = fmt.Sprintf("trace %s span 00000000000000aa", b.Traces[0].TraceID)
		return b
	}
	b := sample()
	d := Of("digest", schema.Condition{}, 0)
	got := d.Apply(b)
	if !reflect.DeepEqual(b, sample()) {
		t.Error("the shared bundle was changed")
	}
	after := instants(reflect.ValueOf(*got))
	for i, before := range instants(reflect.ValueOf(*b)) {
		if after[i].Sub(before) != time.Duration(d.ShiftSeconds())*time.Second {
			t.Fatalf("%v became %v, want a shift of %d s", before, after[i], d.ShiftSeconds())
		}
	}
	renamed, back := map[string]string{}, map[string]string{}
	for i, s := range b.Traces {
		for was, is := range map[string]string{s.TraceID: got.Traces[i].TraceID, s.SpanID: got.Traces[i].SpanID, s.ParentID: got.Traces[i].ParentID} {
			if (was == is) != (was == "") || renamed[was] != "" && renamed[was] != is || back[is] != "" && back[is] != was {
				t.Fatalf("id %q became %q", was, is)
			}
			renamed[was], back[is] = is, was
		}
	}
	if want := fmt.Sprintf("trace %s span %s", got.Traces[0].TraceID, got.Traces[0].SpanID); got.Logs[0].Message != want || got.Logs[0].TraceID != got.Traces[0].TraceID {
		t.Errorf("got the line %+v, want %q", got.Logs[0], want)
	}
	for _, other := range []Disguise{
		Of("digest", schema.Condition{NoiseLevel: 0.1}, 0), Of("digest", schema.Condition{MissingRatio: 0.1}, 0), Of("digest", schema.Condition{}, 1),
	} {
		if o := other.Apply(b); o.Page.Time == got.Page.Time || o.Traces[0].TraceID == got.Traces[0].TraceID {
			t.Error("two trials of one case share a time or an id")
		}
	}
}
