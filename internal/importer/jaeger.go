package importer

import (
	"cmp"

	"github.com/rcabench/rcabench/schema"
)

type jaegerTags []struct {
	Key   string `json:"key"`
	Value scalar `json:"value"`
}

func (tags jaegerTags) labels() map[string]string {
	labels := make(map[string]string, len(tags))
	for _, tag := range tags {
		labels[tag.Key] = string(tag.Value)
	}
	return labels
}

type jaegerSpan struct {
	TraceID    string `json:"traceID"`
	SpanID     string `json:"spanID"`
	ParentID   string `json:"parentSpanID"`
	Name       string `json:"operationName"`
	References []struct {
		Type    string `json:"refType"`
		TraceID string `json:"traceID"`
		SpanID  string `json:"spanID"`
	} `json:"references"`
	Start    integer    `json:"startTime"`
	Duration integer    `json:"duration"`
	Tags     jaegerTags `json:"tags"`
	Logs     []struct {
		Fields jaegerTags `json:"fields"`
	} `json:"logs"`
	Process string `json:"processID"`
}

func (w *walker) jaegerTrace(r record) error {
	var spans []jaegerSpan
	var processes map[string]struct {
		Service string     `json:"serviceName"`
		Tags    jaegerTags `json:"tags"`
	}
	if err := r.decode(map[string]any{"spans": &spans, "processes": &processes}); err != nil {
		return err
	}
	labels := map[string]map[string]string{}
	for id, p := range processes {
		labels[id] = p.Tags.labels()
		labels[id]["service.name"] = p.Service
	}
	for _, in := range spans {
		s := schema.Span{
			TraceID: in.TraceID, SpanID: in.SpanID, ParentID: in.parent(), Name: in.Name,
			Start: schema.Time(in.Start), DurationUS: int64(in.Duration), Attributes: in.Tags.labels(),
		}
		s.Message = s.Attributes["otel.status_description"]
		for _, entry := range in.Logs {
			fields := entry.Fields.labels()
			s.Message = cmp.Or(s.Message, fields["exception.message"], fields["error.object"])
			if fields["event"] == "error" || fields["level"] == "error" {
				s.Message = cmp.Or(s.Message, fields["message"], fields["error"], fields["event"])
			}
		}
		w.addTagged(s, labels[in.Process])
	}
	return nil
}

// jaegerDependency reads a call that Jaeger has counted in all its traces.
func (w *walker) jaegerDependency(r record) error {
	var parent, child string
	err := r.decode(map[string]any{"parent": &parent, "child": &child})
	w.rows++
	if parent != "" && child != "" {
		w.addEdge(clip(w.nodeCalled(parent)), clip(w.nodeCalled(child)))
		w.admitted++
	}
	return err
}

// parent prefers a CHILD_OF reference, and takes none into another trace.
func (s *jaegerSpan) parent() string {
	var follows string
	for _, ref := range s.References {
		if ref.TraceID != "" && normalID(ref.TraceID, traceDigits) != normalID(s.TraceID, traceDigits) {
			continue
		}
		if ref.Type == "CHILD_OF" {
			return ref.SpanID
		}
		follows = cmp.Or(follows, ref.SpanID)
	}
	return cmp.Or(s.ParentID, follows)
}
