package agents

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

var plainWord = regexp.MustCompile(`\b[A-Za-z]+\b`)

// renamed gives every metric a name that says nothing, and every word of a log line
// another. All lines begin alike, as those of a real logger do.
func renamed(b *schema.Bundle) *schema.Bundle {
	cipher := func(word string) string {
		sum := sha256.Sum256([]byte(word))
		return strings.Map(func(c rune) rune { return 'g' + c%20 }, fmt.Sprintf("%x", sum[:3]))
	}
	rename := func(name string) string {
		if name == "" {
			return ""
		}
		return fmt.Sprintf("m%x", sha256.Sum256([]byte(name)))[:12]
	}
	out := &schema.Bundle{Case: b.Case, Telemetry: b.Clone()}
	out.Page.Metric = rename(b.Page.Metric)
	for i, s := range b.Metrics {
		out.Metrics[i].Name, out.Metrics[i].Meaning = rename(s.Name), s.Means()
	}
	for i, a := range b.Alerts {
		out.Alerts[i].Metric = rename(a.Metric)
	}
	for i, l := range b.Logs {
		out.Logs[i].Message = "logger=application.requests.handler " + plainWord.ReplaceAllStringFunc(l.Message, cipher)
	}
	return out
}

// verdict is a diagnosis without its prose, which quotes names.
func verdict(d *schema.Diagnosis) schema.Diagnosis {
	v := *d
	v.Chain = slices.Clone(d.Chain)
	for i := range v.Chain {
		v.Chain[i].Text = ""
	}
	return v
}

func TestDiagnosesDoNotDependOnNamesOrWording(t *testing.T) {
	// These take tracewalk through a cache's hits, a host's tenants and a caller's logs.
	for _, kind := range []string{"cache_ttl_too_short", "noisy_tenant_disk", "certificate_expired"} {
		s, err := suite.New(suite.Recipe{Seed: 2, Count: 1, Kinds: []string{kind}})
		if err != nil {
			t.Fatal(err)
		}
		in, err := s.Case(t.Context(), 0)
		if err != nil {
			t.Fatal(err)
		}
		other := renamed(in.Bundle)
		other.Telemetry = other.Sorted()
		for _, info := range List() {
			if info.build == nil || info.Name == "llm" {
				continue
			}
			want, got := try(t, info.Name, in.Bundle, in.Truth), try(t, info.Name, other, in.Truth)
			if !reflect.DeepEqual(verdict(got.Answer), verdict(want.Answer)) || got.Supplements != want.Supplements {
				t.Errorf("%s on %s:\n%+v\nwant\n%+v", info.Name, kind, got.Answer, want.Answer)
			}
		}
	}
}
