package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAFaultInOneSliceShowsInItsOwnSeries(t *testing.T) {
	m := withOptions(pair(schema.Service))
	m.Audience[Zone] = []Segment{{"east", 750}, {"west", 250}}
	west := onOp(1, Errors, 1)
	west.Only.Traits[Zone] = 2
	s := play(m, west)
	near(t, "the share of all that fails", meanOf(s, 0, failing), 0.25, 0.08)
	near(t, "the share in the east", meanOf(s, 0, failing, "east"), 0, 0)
	near(t, "the share in the west", meanOf(s, 0, failing, "west"), 1, 0)
}

func TestOnlyUsersWithAFlagMeetItsCode(t *testing.T) {
	m := withOptions(pair(schema.Service))
	m.Flags, m.Sampling = []Flag{{Name: "beta", Node: 1, Percent: 30}}, million/10
	flagged := onOp(1, Errors, 1)
	flagged.Only.Flag = 1
	s := play(m, flagged)
	near(t, "the share that fails", meanOf(s, 0, failing), 0.3, 0.08)
	for _, span := range s.Telemetry().Traces {
		if span.Node == "s1" && (span.Attributes["flag.beta"] == "on") != (span.Status == "error") {
			t.Fatalf("a span is %s with %v", span.Status, span.Attributes)
		}
	}
}

func TestAnExporterCanReportErrorsThatNoUserHad(t *testing.T) {
	s := play(withOptions(pair(schema.Service)), onOp(0, MisreportedErrors, 0.2))
	near(t, "the share reported", meanOf(s, 0, failing, "op"), 0.2, 0.06)
	if failed := s.Totals().Failed; failed != 0 {
		t.Errorf("%d requests failed", failed)
	}
}
